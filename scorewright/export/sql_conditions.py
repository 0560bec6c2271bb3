"""A card's bins and predicates as SQL expressions."""

from collections.abc import Callable, Iterable, Mapping, Sequence

from sqlglot import exp

from scorewright.core.categories import Categories
from scorewright.core.characteristic import Characteristic
from scorewright.core.columns import category_text
from scorewright.core.conditions import Missing, OneOf, Otherwise, Range
from scorewright.core.predicates import (
    TRUTHS,
    Among,
    Comparison,
    Constant,
    IsNull,
    Junction,
    Not,
    Predicate,
)
from scorewright.export.dialects import Dialect

Branch = tuple[exp.Expr, exp.Expr]
OfDouble = Callable[[exp.Expr], exp.Expr]
_ORDERINGS = {"<": exp.LT, "<=": exp.LTE, ">": exp.GT, ">=": exp.GTE}


def case(branches: Iterable[Branch], otherwise: exp.Expr) -> exp.Expr:
    ifs = [exp.If(this=test.copy(), true=result.copy()) for test, result in branches]
    return exp.Case(ifs=ifs, default=otherwise.copy()) if ifs else otherwise


class Conditions:
    """Reads the columns of the table known as `alias`. `named` is the card's text, by column."""

    def __init__(self, dialect: Dialect, alias: str, named: Mapping[str, Sequence[str]]) -> None:
        self._dialect, self._alias, self._named = dialect, alias, named

    def column(self, name: str) -> exp.Expr:
        # Unqualified, a name that SQLite does not know would be taken for text.
        return exp.column(self._dialect.identifier(name), self._alias)

    def points(self, characteristic: Characteristic) -> exp.Expr:
        dialect, column = self._dialect, self.column(characteristic.name)
        points = {bin_.condition: exp.convert(bin_.points) for bin_ in characteristic.bins}
        sets = [(c.values, worth) for c, worth in points.items() if isinstance(c, OneOf)]
        if characteristic.kind == "category":
            groups = [([str(value) for value in values], worth) for values, worth in sets]
            held = (value for values, _ in groups for value in values)
            return self._by_category(column, held, groups, points[Missing()], points[Otherwise()])
        ranges = [(c.high, worth) for c, worth in points.items() if isinstance(c, Range)]
        cuts = [(cut, worth) for cut, worth in ranges if cut is not None]

        def ladder(double: exp.Expr) -> exp.Expr:
            branches = [(dialect.is_missing(double), points[Missing()])]
            if unreadable := dialect.not_a_number(column):
                branches.append((unreadable, exp.null()))
            branches += [(self._among(double, values), worth) for values, worth in sets]
            branches += [(double < dialect.number(cut), worth) for cut, worth in cuts]
            return case(branches, ranges[-1][1])

        named = [*(cut for cut, _ in cuts), *(value for values, _ in sets for value in values)]
        return self._by_number(column, named, ladder)

    def truth(self, predicate: Predicate) -> exp.Expr:
        """True, false, or null for unknown."""
        match predicate:
            case Junction(kind=kind, parts=parts):
                return (exp.and_ if kind == "and" else exp.or_)(*map(self.truth, parts))
            case Not(part=part):
                return exp.not_(self.truth(part))
            case IsNull(column=name):
                held = self._named[name]
                return self._by_category(self.column(name), held, [], exp.true(), exp.false())
            case Among(column=name, values=values):
                return self._is_one_of(name, values)
            case Comparison(column=name, operator=sign, value=value) if sign in _ORDERINGS:
                bound, ordering = self._dialect.number(float(value)), _ORDERINGS[sign]
                return self._if_known(
                    name, [value], lambda x: ordering(this=x, expression=bound.copy())
                )
        equal = self._is_one_of(predicate.column, [predicate.value])
        return equal if predicate.operator == "=" else exp.not_(equal)

    def _is_one_of(self, name: str, values: Sequence[Constant]) -> exp.Expr:
        column = self.column(name)
        if isinstance(values[0], float):
            return self._if_known(name, values, lambda x: self._among(x, values))
        if isinstance(values[0], str):
            listed = [([str(value) for value in values], exp.true())]
            return self._by_category(column, self._named[name], listed, exp.null(), exp.false())
        truths = [([word], exp.convert(truth in values)) for word, truth in TRUTHS.items()]
        return self._by_category(column, TRUTHS, truths, exp.null(), exp.null())

    def _if_known(self, name: str, named: Iterable[Constant], test: OfDouble) -> exp.Expr:
        def unless_missing(double: exp.Expr) -> exp.Expr:
            return case([(self._dialect.is_missing(double), exp.null())], test(double))

        return self._by_number(self.column(name), named, unless_missing)

    def _by_number(self, column: exp.Expr, named: Iterable[Constant], result: OfDouble) -> exp.Expr:
        """A 4-byte 0.7 is on a cut at 0.7 only by way of text, so it gets a branch of its own."""
        dialect = self._dialect
        widened, single = result(dialect.double(column)), dialect.is_single(column)
        if single is None or all(_fits_four_bytes(float(number)) for number in named):
            return widened
        return case([(single, result(dialect.category_double(column)))], widened)

    def _among(self, double: exp.Expr, numbers: Iterable[Constant]) -> exp.Expr:
        return double.isin(*(self._dialect.number(float(number)) for number in numbers))

    def _by_category(
        self,
        column: exp.Expr,
        held: Iterable[str],
        groups: Sequence[tuple[Sequence[str], exp.Expr]],
        missing: exp.Expr,
        otherwise: exp.Expr,
    ) -> exp.Expr:
        """The column's type is not known here, so fractional numbers get a branch of their own."""
        dialect, categories = self._dialect, Categories(held)
        double, text = dialect.category_double(column), dialect.category_text(column)
        as_number = [(dialect.is_missing(double), missing)]
        for values, result in groups:
            if numbers := [value for value in values if _spells_a_number(value)]:
                as_number.append((self._among(double, numbers), result))
        trimmed = exp.Trim(this=text.copy())
        lowered = exp.Lower(this=trimmed.copy())
        # Exact matches go first, as they rest on no engine's idea of lower case.
        as_text = [
            (value.isin(*map(dialect.text, spellings)), result)
            for value, forms in zip((text, trimmed, lowered), categories.forms, strict=True)
            for values, result in groups
            if (spellings := [form for each in values for form in forms.get(each, ())])
        ]
        if words := categories.missing_words:
            as_text.append((lowered.isin(*map(dialect.text, words)), missing))
        fractional = dialect.is_fractional(column), case(as_number, otherwise)
        return case([(column.is_(exp.null()), missing), fractional, *as_text], otherwise)


def _spells_a_number(category: str) -> bool:
    try:
        return category_text(float(category)) == category
    except ValueError:
        return False


def _fits_four_bytes(number: float) -> bool:
    """Whether such a float surely holds the number, and prints it, exactly."""
    return number.is_integer() and abs(number) < 2**24

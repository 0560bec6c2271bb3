"""A synthetic lender with a known truth, for the demo, the tests and the benchmarks."""

from scorewright.synthetic.demo import write_demo
from scorewright.synthetic.plan import PortfolioPlan
from scorewright.synthetic.portfolio import SyntheticPortfolio, generate_portfolio

__all__ = ["PortfolioPlan", "SyntheticPortfolio", "generate_portfolio", "write_demo"]

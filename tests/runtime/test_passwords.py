from concurrent.futures import ThreadPoolExecutor

import pytest

from scorewright.core.errors import InputError
from scorewright.runtime.passwords import stored_password


def test_a_password_is_made_once_for_each_home_and_for_its_owner_alone(tmp_path):
    file = tmp_path / "home" / "password"
    with ThreadPoolExecutor(8) as pool:
        (password,) = set(pool.map(stored_password, [file] * 8))
    assert file.read_text() == f"{password}\n"
    assert file.stat().st_mode & 0o777 == 0o600
    assert len(password) > 40
    assert stored_password(tmp_path / "another") != password


def test_an_emptied_file_gets_a_new_password(tmp_path):
    file = tmp_path / "password"
    first = stored_password(file)
    file.write_text("\n")
    assert stored_password(file) == stored_password(file) not in ("", first)


@pytest.mark.parametrize("mode", [0o644, 0o640, 0o602])
def test_a_password_that_others_could_read_or_choose_is_refused(tmp_path, mode):
    file = tmp_path / "password"
    stored_password(file)
    file.chmod(mode)
    with pytest.raises(InputError, match="Other users can open"):
        stored_password(file)

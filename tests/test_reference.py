from make_reference import PAGE, reference


def test_the_reference_is_current(qgis_app):
    """If this fails, run scripts/make_reference.py."""
    assert PAGE.read_text(encoding="utf-8").splitlines() == reference().splitlines()

import pytest
from driver import Driver
from qgis.core import QgsProject


@pytest.fixture
def user(qgis_app):
    """Someone at an open wizard, in an empty project."""
    driver = Driver.open()
    yield driver
    driver.quit()
    QgsProject.instance().clear()

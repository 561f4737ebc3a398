"""To bring the catalogues up to date, see scripts/translations.py."""

import pytest
from headless import Headless
from sdm_workbench.i18n import catalogue_for
from translations import CATALOGUES, fixed_parts, marked_texts, read


@pytest.mark.parametrize("language", ["es", "zh_CN"])
def test_a_catalogue_is_complete_and_keeps_placeholders_and_keys(language):
    catalogue = read(language)
    assert set(catalogue["texts"]) == set(marked_texts())
    for text, own in catalogue["texts"].items():
        assert own and fixed_parts(own) == fixed_parts(text), text
    assert "Model-translated" in catalogue["provenance"]


@pytest.mark.parametrize(
    ("locale", "language"),
    [("es_MX", "es"), ("es", "es"), ("zh-Hans", "zh_CN"), ("zh-Hant", None), ("en_US", None)],
)
def test_a_catalogue_serves_its_language_in_its_own_script(locale, language):
    assert catalogue_for(locale) == CATALOGUES.get(language)


def test_the_engines_errors_follow_qgiss_language_on_the_command_line(example, tmp_path):
    headless = Headless.with_checkout(tmp_path)
    (settings,) = tmp_path.glob("profiles/default/*/QGIS?.ini")
    settings.write_text(settings.read_text() + "\n[locale]\noverrideFlag=true\nuserLocale=es\n")
    values = {"PRESENCES": example.records, "PREDICTORS": "lost.tif"}
    refusal = headless.call(headless.command("sdm:checkdata", **values))
    assert "No se puede leer el ráster lost.tif" in refusal.stderr

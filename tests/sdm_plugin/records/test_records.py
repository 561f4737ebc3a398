import zipfile

import numpy as np
import pytest
from helpers import stack_of, write_raster
from hypothesis import given
from hypothesis import strategies as st
from osgeo import ogr
from sdm_workbench.sdm_plugin.errors import InputError
from sdm_workbench.sdm_plugin.job import Job
from sdm_workbench.sdm_plugin.records import tables
from sdm_workbench.sdm_plugin.records.locate import locate
from sdm_workbench.sdm_plugin.records.numbers import parse_numbers
from sdm_workbench.sdm_plugin.records.records import Choices, read_records

CLEAN = [(-65.4, -10.25), (-63.5, 2.0)]
GBIF = (
    "gbifID\tspecies\tlocality\toccurrenceStatus\tdecimalLatitude\tdecimalLongitude\n"
    '1\tAus bus\t"Rio\tPRESENT\t-10.25\t-65.4\n'
    "2\tAus bus\tx\tABSENT\t5\t5\n"
    '3\tAus bus\t5" N\tPRESENT\t2.0\t-63.5\n'
)
SURVEY = (
    "site,lon,lat,Gulo,Vulpes,source_row,outlier\n"
    "name,,,(0/1),(0/1),,\na,1,2,0,1,1,\nb,3,4,1,NA,2,\nc,5,6,0,0.0,3,\n"
)


def presences(path, **choices):
    choices = Choices(**choices)
    table = tables.open_table(path, choices.recognises)
    return read_records(table, choices, Job()).presences(choices, Job())


def saved(tmp_path, content, name="records.csv"):
    path = tmp_path / name
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return path


def points(records):
    return list(zip(records.x, records.y))


@pytest.mark.parametrize(
    "content",
    [
        "species,lon,lat\nAus bus,-65.4,-10.25\nAus bus,-63.5,2\n",
        "\ufeffLATITUDE;Longitude\r\n-10,25;-65,4\r\n\r\n2;-63,5\r\n;\r\n",
        "My survey, 2024\n\nLongitude (°),Latitude (°)\n−65.4, −10.25\n-63.5°,+2\n",
        'lon,lat\n"-65,4","-10,25"\n"-63,5",2',
        '"","lon","lat"\r"1",-65.4,-10.25\r"2",-63.5,2\r',
        'id,description,latitude,longitude\n1,"two\nlines, ""quoted""",-10.25,-65.4\n2,,2,-63.5\n',
        "place,lon,lat\nPotosí,-65.4,-10.25\nJunín,-63.5,2\n".encode("latin-1"),
        "lon|lat|pr_ab\n-65.4|-10.25|1\n0|0|0\n-63.5|2|1\n",
        "occurrence,occurren_1,lon,lat\nurn:1,PRESENT,-65.4,-10.25\nurn:2,ABSENT,5,5\n,,-63.5,2\n",
        GBIF,
    ],
)
def test_files_as_people_save_them_read_like_the_clean_one(tmp_path, content):
    records = presences(saved(tmp_path, content))
    assert points(records) == CLEAN
    assert records.crs.in_degrees


@pytest.mark.parametrize(
    "members", [["0012.csv"], ["occurrence.txt", "verbatim.txt", "rights.txt"]]
)
def test_gbif_downloads_are_read_inside_their_zip(tmp_path, members):
    with zipfile.ZipFile(tmp_path / "download.zip", "w") as archive:
        for name in members:
            archive.writestr(name, GBIF if name == members[0] else "other")
    assert points(presences(tmp_path / "download.zip")) == CLEAN


def test_a_workbook_with_a_title_above_its_header(tmp_path):
    book = ogr.GetDriverByName("XLSX").CreateDataSource(str(tmp_path / "records.xlsx"))
    sheet = book.CreateLayer("survey")
    for name in ("Sloths", "of 2024"):
        sheet.CreateField(ogr.FieldDefn(name))
    for cells in [("Lon", "Lat"), *CLEAN]:
        row = ogr.Feature(sheet.GetLayerDefn())
        for index, cell in enumerate(cells):
            row.SetField(index, str(cell))
        sheet.CreateFeature(row)
    del row, sheet, book
    assert points(presences(tmp_path / "records.xlsx")) == CLEAN


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "is empty"),
        ("lon,lat\n", "has no records"),
        ("east,north\n1,2\n", "no coordinate columns.*east, north"),
        ("lon,lat\n1,2\n12°30'W,3\n", "lon, data row 2: '12°30'W' is not clearly a number"),
        ('x,y\n"1,234","5,678"\n', "'1,234' is not clearly a number"),
        ("place,lon,lat\nLa Paz, Bolivia,1,2\n", "row 1, has more cells"),
        ('place,lon,lat\n"Rio,1,2\nx,3,4\n', "stray quotation mark"),
        ("lon,lat\n1,2\n".encode("utf-16"), "CSV UTF-8"),
        ("lon,lat,lat\n1,2,3\n", "Several columns"),
        ("lon,lat,presence\n1,2,maybe\n", "'maybe' as a record's status"),
        ("lon,lat,presence\n1,2,1\n3,4,\n", "data row 2, has a blank status"),
        ("x,y,Gulo,Lynx,Ursus\n1,2,0,0,0\n3,4,1,0,0\n", "each species: Gulo, Lynx, Ursus"),
        ("x,y,Gulo,Lynx,a,b\n1,2,0,1,,\n3,4,1,0,,\n5,6,1,1,,\n,,2,2,,\n", "species: Gulo, Lynx"),
        (SURVEY, "each species: Gulo, Vulpes.*STATUS"),
        ("scientific,lon,lat\nAus bus,1,2\nAus cus,1,2\n", "2 species"),
        ("species,lon,lat\nAus bus,1,2\nAus cus,1,2\n", r"2 species.*Aus bus \(1\).*SPECIES"),
        ("species,x,y\nGreat spotted cuckoo,1,2\nGreat spotted woodpecker,1,2\n", "2 species"),
    ],
)
def test_ambiguous_files_are_refused_with_the_cause(tmp_path, content, message):
    with pytest.raises(InputError, match=message):
        presences(saved(tmp_path, content))


def test_species_are_chosen_or_pooled_and_their_spellings_join(tmp_path):
    names = ["Aus bus L.", "aus bus bus", "Aus bus subsp. cus", "Aus dus"]
    path = saved(tmp_path, "species,x,y\n" + "".join(f"{n},{i},0\n" for i, n in enumerate(names)))
    assert presences(path, species="aus bus").x.tolist() == [0, 1, 2]
    assert presences(path, species="Aus bus subsp. cus").x.tolist() == [2]
    assert len(presences(path, pool_species=True)) == 4
    with pytest.raises(InputError, match="no records of 'Eus fus'"):
        presences(path, species="Eus fus")


def test_columns_of_ones_and_zeros_are_species_only_where_nothing_else_says_so(tmp_path):
    survey = saved(tmp_path, "x,y,Gulo,Vulpes\n1,2,0,0\n3,4,1,1\n")
    assert presences(survey, status_field="Gulo").x.tolist() == [3]
    for content in (
        "x,y,verified\n1,2,0\n3,4,1\n",
        "x,y,verified,captive\n1,2,1,0\n3,4,1,0\n",
        "x,y,adult,notes\n1,2,0,0\n3,4,1,by the river\n",
        "x,y,species,adult,verified\n1,2,Aus bus,0,1\n3,4,Aus bus,1,1\n",
        "x,y,id,date,by,adult,verified\n1,2,7,2020,me,0,1\n3,4,8,2021,me,1,1\n",
    ):
        assert presences(saved(tmp_path, content)).x.tolist() == [1, 3]


def test_sampled_predictors_do_not_hide_a_survey_table(tmp_path):
    path = saved(tmp_path, "x,y,Gulo,Vulpes,bio1,bio4,urban\n1,2,0,1,5,60,0\n3,4,1,0,7,80,1\n")
    table = tables.open_table(path, Choices().recognises)
    records = read_records(table, Choices(), Job(), numbers=["bio1", "bio4", "urban"])
    with pytest.raises(InputError, match=r"each species: Gulo, Vulpes\. "):
        records.presences(Choices(), Job())


def test_chosen_columns_override_the_usual_ones(tmp_path):
    path = saved(tmp_path, "lon,lat,E,N,seen\n1,2,300,400,yes\n1,2,500,600,no\n")
    records = presences(path, x_field="E", y_field="N", status_field="seen")
    assert points(records) == [(300, 400)]
    assert not records.crs


def test_dots_group_thousands_only_in_a_file_with_decimal_commas(tmp_path):
    assert points(presences(saved(tmp_path, "x;y\n1.580;2,5\n"))) == [(1580, 2.5)]
    assert points(presences(saved(tmp_path, "x;y\n1.580;2.5\n"))) == [(1.58, 2.5)]


def test_too_many_rows_are_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(tables, "MOST_ROWS", 2)
    with pytest.raises(InputError, match="more than 2 rows"):
        presences(saved(tmp_path, "x,y\n1,1\n2,2\n3,3\n"))


@given(
    st.lists(st.integers(-(10**9), 10**9), min_size=1), st.sampled_from([",.", ".,", " ,", "'."])
)
def test_grouped_numbers_read_back(hundredths, marks):
    texts = [f"{n / 100:,.2f}".translate(str.maketrans(",.", marks)) for n in hundredths]
    assert parse_numbers(texts, "", 1, False).tolist() == [n / 100 for n in hundredths]


def test_every_dropped_record_is_accounted_for(tmp_path, job):
    stack = stack_of(write_raster(tmp_path / "a.tif", 1 - np.eye(10), nodata=0))
    path = saved(tmp_path, "lon,lat\n3.2,1.5\n3.8,1.1\n4,8\n5,9\n0.5,9.5\n50,5\nNA,\n")
    assert locate(presences(path), stack, job).ids.tolist() == [15, 24, 83]
    account = "3 of 7 records are used. Dropped: 1 without coordinates, 1 outside the study area, "
    assert account + "1 on NoData, 1 in a cell" in job.messages[0].text


def test_swapped_coordinates_are_diagnosed(tmp_path, job):
    stack = stack_of(write_raster(tmp_path / "a.tif", np.ones((10, 10)), origin=(-70, 0)))
    with pytest.raises(InputError, match="2 would with longitude and latitude swapped"):
        locate(presences(saved(tmp_path, "lat,lon\n-65,-5\n-66,-6\n")), stack, job)

import re
import shutil

import numpy as np
import pytest
from helpers import column, read_csv, read_raster, write_box, write_csv, write_raster
from qgis.core import (
    QgsCoordinateReferenceSystem,
    QgsCoordinateTransform,
    QgsFeature,
    QgsGeometry,
    QgsProcessingContext,
    QgsProcessingFeatureSourceDefinition,
    QgsProcessingFeedback,
    QgsProcessingOutputLayerDefinition,
    QgsProcessingUtils,
    QgsProject,
    QgsRasterLayer,
    QgsVectorLayer,
)
from runner import Refused

QUICK = {"MODELS": "GLM", "METHOD": "random", "COUNT": 500}


def scratch_layer(kind, shapes, crs="EPSG:4326"):
    layer = QgsVectorLayer(f"{kind}?crs={crs}&field=n:integer", "scratch", "memory")
    transform = QgsCoordinateTransform(
        QgsCoordinateReferenceSystem("EPSG:4326"), layer.crs(), QgsProject()
    )
    for number, wkt in enumerate(shapes):
        feature, shape = QgsFeature(layer.fields()), QgsGeometry.fromWkt(wkt)
        shape.transform(transform)
        feature.setGeometry(shape)
        feature.setAttributes([number])
        assert layer.dataProvider().addFeature(feature)
    return layer


@pytest.fixture
def context(qgis_app):
    context, project = QgsProcessingContext(), QgsProject()
    context.setProject(project)
    yield context
    project.clear()


def reliability(run, example, tmp_path, presences, **more):
    results = run(
        "sdm:reliability",
        PRESENCES=presences,
        PREDICTORS=example.predictors,
        OUTPUT=tmp_path / "r.tif",
        **more,
    )
    return read_raster(results["OUTPUT"])


def test_multipoints_with_z_and_null_geometries_in_another_crs(run, example, tmp_path):
    places = [f"({row['longitude']} {row['latitude']} 5)" for row in read_csv(example.records)]
    shapes = [f"MULTIPOINT Z({a},{b})" for a, b in zip(places[::2], places[1::2])]
    layer = scratch_layer("MultiPointZ", [*shapes, ""], "EPSG:3857")
    expected = reliability(run, example, tmp_path, example.records)
    np.testing.assert_array_equal(reliability(run, example, tmp_path, layer), expected)


@pytest.mark.parametrize("how", ["selection", "filter"])
def test_a_selection_or_filter_is_honoured(run, example, tmp_path, context, how):
    rows = read_csv(example.records)
    some = [row for row in rows if float(row["latitude"]) > -26]
    few = write_csv(
        tmp_path / "few.csv", lon=column(some, "longitude"), lat=column(some, "latitude")
    )
    layer = QgsVectorLayer(str(example.records), "records", "ogr")
    context.project().addMapLayer(layer)
    if how == "selection":
        layer.selectByExpression("to_real(latitude) > -26")
    else:
        layer.setSubsetString("CAST(latitude AS float) > -26")
    source = QgsProcessingFeatureSourceDefinition(layer.id(), how == "selection")
    found = reliability(run, example, tmp_path, source, context=context)
    np.testing.assert_array_equal(found, reliability(run, example, tmp_path, few))


def test_a_study_area_in_another_crs_limits_the_map(run, example, tmp_path):
    area = scratch_layer(
        "Polygon", ["POLYGON((-30 -26,-28 -26,-28 -24,-30 -24,-30 -26))"], "EPSG:3857"
    )
    found = reliability(run, example, tmp_path, example.records, STUDY_AREA=area)
    assert (np.isnan(found) == np.isnan(read_raster(example.truth)[:60, 60:])).all()


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"METHOD": "nearest"}, "METHOD is 'nearest'. Choose by name from: auto"),
        ({"METHOD": 1}, "METHOD is '1'"),
        ({"MODELS": "GLM,XYZ"}, "MODELS is 'GLM,XYZ'"),
        ({"COUNT": "many"}, "COUNT is 'many'. Give a whole number from 1"),
        ({"WEIGHTED": "perhaps"}, "true or false"),
        ({"PRESENCES": None}, "PRESENCES .* is required"),
        ({"PRESENCES": "nowhere.csv"}, r"Cannot open PRESENCES \(nowhere.csv\)"),
        ({"CATEGORICAL": ["nowhere.tif"]}, "Cannot read the raster nowhere.tif"),
        ({"PREDICTOR_NAMES": "a,b"}, "one name for each of the 3 bands"),
        ({"METHOD": "geographic", "DISTANCE_KM": 5000}, "No free cells lie more than 5000 km"),
        ({"RANGE": "range.png"}, "RANGE is written as a GeoTIFF"),
    ],
)
def test_bad_input_is_named_and_leaves_the_old_output(run, island, tmp_path, changes, message):
    (tmp_path / "map.tif").write_text("old")
    with pytest.raises(Refused, match=message):
        run("sdm:workflow", **{**island, **QUICK, "OUTPUT": tmp_path / "map.tif", **changes})
    assert {path.name: path.read_text() for path in tmp_path.iterdir()} == {"map.tif": "old"}


@pytest.mark.parametrize("percent", [5, 30, 50, 90])
def test_cancelling_leaves_the_old_outputs(run, island, tmp_path, percent):
    paths = {
        "OUTPUT": tmp_path / "map.tif",
        "SCORES": tmp_path / "s.csv",
        "REPORT": tmp_path / "r.html",
    }
    for path in paths.values():
        path.write_text("old")
    with pytest.raises(Refused, match="Cancelled"):
        run("sdm:workflow", **island, **paths, MODELS="GLM", COUNT=300, cancel_at=percent)
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old"] * 3


@pytest.mark.parametrize(("key", "name"), [("OUTPUT", "rainfall.tif"), ("SCORES", "records.csv")])
def test_an_output_that_is_an_input_is_refused(run, example, tmp_path, key, name):
    records, raster = (shutil.copy(p, tmp_path) for p in (example.records, example.predictors[1]))
    before, paths = (
        (tmp_path / name).read_bytes(),
        {"OUTPUT": tmp_path / "map.tif", key: tmp_path / name},
    )
    with pytest.raises(Refused, match="both an input and an output"):
        run("sdm:workflow", PRESENCES=str(records), PREDICTORS=[str(raster)], **QUICK, **paths)
    assert (tmp_path / name).read_bytes() == before


def test_outputs_are_styled_on_disk_and_when_loaded(run, island, tmp_path, context):
    loaded = QgsProcessingOutputLayerDefinition("TEMPORARY_OUTPUT", context.project())
    results = run(
        "sdm:workflow", context, **island, **QUICK, OUTPUT=tmp_path / "s.tif", RANGE=loaded
    )
    on_disk = QgsRasterLayer(results["OUTPUT"])
    assert on_disk.renderer().shader().shade(1.0)[1:4] == (0xFD, 0xE7, 0x25)
    options = QgsRasterLayer.LayerOptions(False)
    layer = QgsRasterLayer(results["RANGE"], "range", "gdal", options)
    styler = context.layerToLoadOnCompletionDetails(results["RANGE"]).postProcessor()
    styler.postProcessLayer(layer, context, QgsProcessingFeedback())
    classes = [(own.label, own.color.alpha()) for own in layer.renderer().classes()]
    assert classes == [("Unsuitable", 255), ("Suitable", 255)]


def test_points_on_disk_come_with_their_style(run, island, tmp_path):
    results = run(
        "sdm:pseudoabsences", **island, METHOD="random", COUNT=5, OUTPUT=tmp_path / "a.gpkg"
    )
    layer = QgsVectorLayer(results["OUTPUT"])
    assert (layer.renderer().symbol().color().name(), layer.renderer().symbol().size()) == (
        "#464646",
        0.7,
    )


def test_points_can_go_to_a_temporary_layer(run, island, context):
    results = run(
        "sdm:pseudoabsences",
        context,
        **island,
        METHOD="random",
        COUNT=40,
        OUTPUT="TEMPORARY_OUTPUT",
    )
    layer = context.getMapLayer(results["OUTPUT"])
    assert (layer.featureCount(), layer.crs().authid()) == (40, "EPSG:4326")


def test_the_report_stands_alone_and_users_text_stays_text(run, example, tmp_path):
    folder = tmp_path / "物种 año"
    folder.mkdir()
    records = folder / "récords.csv"
    records.write_text(
        example.records.read_text().replace("Example species", "<b>树懒</b>"), "utf-8"
    )
    results = run(
        "sdm:workflow",
        PRESENCES=records,
        PREDICTORS=example.predictors,
        PREDICTOR_NAMES="<i>温度,b,c",
        MODELS="GLM",
        METHOD="similarity",
        COUNT=500,
        OUTPUT=folder / "地图.tif",
        REPORT=folder / "r.html",
    )
    html = (folder / "r.html").read_text("utf-8")
    assert "&lt;b&gt;树懒" in html
    assert not re.search(r"<b>|<i>|(?:src|href)=\"(?!data:|#)", html)
    assert all(f'<figure id="{name}">' in html for name in ("suitability", "range", "sweep"))
    assert f"{results['AUC']:.3f} ±" in html


@pytest.mark.parametrize("suffix", ["", "|layername=records"])
def test_a_layer_of_a_geopackage_is_never_its_own_output(run, example, tmp_path, suffix):
    path = tmp_path / "records.gpkg"
    count = run("sdm:clean", PRESENCES=example.records, OUTPUT=path)["KEPT"]
    given, into = f"{path}{suffix}", f"ogr:dbname='{path}' table=\"{{}}\" (geom)"
    with pytest.raises(Refused, match="both an input and an output"):
        run("sdm:clean", PRESENCES=given, OUTPUT=into.format("records"))
    run("sdm:clean", PRESENCES=given, OUTPUT=into.format("again"))
    for name in ("records", "again"):
        assert QgsVectorLayer(f"{path}|layername={name}").featureCount() == count


def test_names_follow_the_list_when_a_raster_is_also_categorical(run, example, tmp_path):
    def sampled(**rasters):
        output = tmp_path / "sampled.csv"
        run(
            "sdm:sample",
            POINTS=example.records,
            CATEGORICAL=[example.soil],
            OUTPUT=output,
            **rasters,
        )
        return read_csv(output)

    other = example.predictors[0]
    assert sampled(PREDICTORS=[example.soil, other], PREDICTOR_NAMES="ground,air") == sampled(
        PREDICTORS=[other], PREDICTOR_NAMES="air,ground"
    )


@pytest.mark.parametrize("name", ["out.gpkg", "TEMPORARY_OUTPUT"])
def test_each_of_many_features_keeps_its_own_values_and_shape(run, tmp_path, context, name):
    x = [f"{row / 1000}" if row % 7 else "" for row in range(1, 1300)]
    result = run(
        "sdm:sample",
        context=context,
        POINTS=write_csv(tmp_path / "p.csv", lon=x, lat=[9.5] * len(x)),
        PREDICTORS=[write_raster(tmp_path / "heat.tif", np.array([[1.5, 2.5]]))],
        OUTPUT=tmp_path / name if "." in name else name,
    )
    layer = QgsProcessingUtils.mapLayerFromString(result["OUTPUT"], context)
    found = [
        None if own.geometry().isEmpty() else (own.geometry().asPoint().x(), own["heat"])
        for own in layer.getFeatures()
    ]
    assert found == [(float(own), int(float(own)) + 1.5) if own else None for own in x]


def test_columns_that_a_geopackage_reserves_are_copied(run, tmp_path):
    records = write_csv(tmp_path / "r.csv", fid=[7, 7], geom=["a", "b"], lon=[1, 2], lat=[3, 4])
    layer = QgsVectorLayer(
        run("sdm:clean", PRESENCES=records, OUTPUT=tmp_path / "c.gpkg")["OUTPUT"]
    )
    copied = [
        (row["fid"], row["geom"], row.geometry().asPoint().x()) for row in layer.getFeatures()
    ]
    assert copied == [("7", "a", 1), ("7", "b", 2)]


@pytest.mark.parametrize(
    ("algorithm", "key"), [("sdm:clean", "PRESENCES"), ("sdm:sample", "POINTS")]
)
def test_a_layers_points_keep_their_place_in_a_csv(run, example, tmp_path, algorithm, key):
    shapes = [f"POINT({row['longitude']} {row['latitude']})" for row in read_csv(example.records)]
    given = {key: scratch_layer("Point", shapes, "EPSG:3857"), "PREDICTORS": example.predictors}
    written = run(algorithm, **given, OUTPUT=tmp_path / "points.csv")["OUTPUT"]
    expected = reliability(run, example, tmp_path, example.records)
    np.testing.assert_array_equal(reliability(run, example, tmp_path, written), expected)


@pytest.mark.parametrize("suffix", ["gpkg", "xlsx", "csv", "shp", "geojson", "sqlite"])
@pytest.mark.parametrize("algorithm", ["sdm:predicttable", "sdm:clean"])
def test_a_table_that_does_not_fit_on_the_disk_leaves_the_old_one(run, tmp_path, algorithm, suffix):
    resource = pytest.importorskip("resource")
    values = np.random.default_rng(0).random((4, 3000))
    table = write_csv(tmp_path / "in.csv", **dict(zip(("lon", "lat", "a", "b"), values)))
    given = {"PRESENCES": table}
    if algorithm == "sdm:predicttable":
        fitting = {"FIELDS": "a", "MODELS": "SRE", "VALIDATION": "none"}
        model = run("sdm:fittable", **given, ABSENCES=table, **fitting, MODEL=tmp_path / "m.sdm")
        given = {"MODEL": model["MODEL"], "INPUT": table}
    given["OUTPUT"] = tmp_path / f"out.{suffix}"
    run(algorithm, **given)
    before = {path: path.read_bytes() for path in tmp_path.glob("out.*")}
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    size = max(map(len, before.values()))
    try:
        for room in (size * 3 // 4, size - 10):
            resource.setrlimit(resource.RLIMIT_FSIZE, (room, limits[1]))
            with pytest.raises(Refused, match="Cannot write OUTPUT"):
                run(algorithm, **given)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert {path: path.read_bytes() for path in tmp_path.glob("out.*")} == before


def test_a_column_name_is_no_formula_in_a_csv(run, tmp_path):
    table = write_csv(tmp_path / "in.csv", lon=[1], lat=[2], **{"=1+1": ["x"], "'=1+1": ["y"]})
    written = run("sdm:clean", PRESENCES=table, OUTPUT=tmp_path / "out.csv")["OUTPUT"]
    row = read_csv(written)[0]
    assert (row["'=1+1"], row["'=1+1_4"]) == ("x", "y")


def test_a_mapinfo_layer_is_not_read_as_text(run, example, tmp_path):
    written = run("sdm:clean", PRESENCES=example.records, OUTPUT=tmp_path / "records.tab")
    again = run("sdm:clean", PRESENCES=written["OUTPUT"], OUTPUT=tmp_path / "again.csv")
    assert again["KEPT"] == written["KEPT"]


def test_sampling_copies_a_status_that_it_has_no_need_to_understand(run, example, tmp_path):
    points = write_csv(tmp_path / "p.csv", lon=[-30], lat=[-26], presence=["Extant"])
    results = run(
        "sdm:sample", POINTS=points, PREDICTORS=example.predictors, OUTPUT=tmp_path / "s.csv"
    )
    assert [row["presence"] for row in read_csv(results["OUTPUT"])] == ["Extant"]


def test_a_download_saved_as_a_shapefile_is_still_cleaned(run, tmp_path):
    records = write_csv(
        tmp_path / "r.csv", lon=[1, 2], lat=[3, 4], basisOfRecord=["FOSSIL_SPECIMEN", "OBSERVATION"]
    )
    saved = run("sdm:clean", PRESENCES=records, DROP_FOSSILS=False, OUTPUT=tmp_path / "r.shp")
    assert run("sdm:clean", PRESENCES=saved["OUTPUT"], OUTPUT=tmp_path / "c.csv")["KEPT"] == 1


def test_a_geopackage_without_a_crs_takes_the_rasters(run, tmp_path):
    raster = write_raster(tmp_path / "a.tif", np.eye(4), origin=(5e5, 4e6), cell=1000, epsg=32633)
    records = write_csv(tmp_path / "r.csv", x=[500_500], y=[3_999_500])
    saved = run("sdm:clean", PRESENCES=records, OUTPUT=tmp_path / "r.gpkg")["OUTPUT"]
    run("sdm:sample", POINTS=saved, PREDICTORS=[raster], OUTPUT=tmp_path / "s.csv")
    assert column(read_csv(tmp_path / "s.csv"), "a").tolist() == [1]


def test_a_gbif_file_added_as_a_text_layer_loses_no_rows_to_stray_quotes(run, tmp_path):
    rows = [f'"Rio\t{number}\t{number}\n' for number in range(1, 5)]
    (path := tmp_path / "0012 año.csv").write_text(
        "".join(["locality\tdecimalLatitude\tdecimalLongitude\n", *rows])
    )
    options = "delimiter=%5Ct&xField=decimalLongitude&yField=decimalLatitude&crs=EPSG:4326"
    layer = QgsVectorLayer(f"{path.as_uri()}?{options}", "gbif", "delimitedtext")
    assert run("sdm:clean", PRESENCES=layer, OUTPUT=tmp_path / "c.csv")["KEPT"] == 4


def test_an_undeclared_nodata_mark_is_neither_fitted_nor_mapped(run, example, tmp_path):
    good = example.predictors[0]
    sea = np.nan_to_num(read_raster(good), nan=-9999)
    bad = [write_raster(tmp_path / good.name, sea, origin=(-32, -24), cell=4 / 120)]
    message = f"{good.stem} holds -9999. Declare it as the NoData value"
    paths = {"OUTPUT": tmp_path / "map.tif", "MODEL": tmp_path / "m.sdm"}
    with pytest.raises(Refused, match=message):
        run("sdm:workflow", PRESENCES=example.records, PREDICTORS=bad, **QUICK, **paths)
    run("sdm:workflow", PRESENCES=example.records, PREDICTORS=[good], **QUICK, **paths)
    with pytest.raises(Refused, match=message):
        run("sdm:predict", PREDICTORS=bad, **paths)


@pytest.mark.parametrize(
    ("boxes", "columns"),
    [
        ([(-180, -90, 180, 90)], 4),
        ([(-180, -90, 15, 90)], 2),
        ([(15, 0, 20, 50), (90, -60, 180, 60)], 2),
    ],
)
def test_polygons_may_reach_far_beyond_a_local_projection(run, tmp_path, boxes, columns):
    raster = write_raster(tmp_path / "a.tif", np.eye(4), origin=(498e3, 4e6), cell=1000, epsg=32633)
    area = write_box(tmp_path / "area.geojson", *boxes)
    results = run("sdm:stack", PREDICTORS=[raster], STUDY_AREA=area, OUTPUT=tmp_path / "s.tif")
    assert np.isfinite(read_raster(results["OUTPUT"])).sum() == 4 * columns


def test_a_polygon_around_the_pole_covers_a_polar_grid(run, tmp_path):
    raster = write_raster(tmp_path / "a.tif", np.eye(9), origin=(-4e5, 5e5), cell=1e5, epsg=3413)
    area = write_box(tmp_path / "area.geojson", (-180, 0, 180, 90))
    results = run("sdm:stack", PREDICTORS=[raster], STUDY_AREA=area, OUTPUT=tmp_path / "s.tif")
    assert np.isfinite(read_raster(results["OUTPUT"])).sum() == 81

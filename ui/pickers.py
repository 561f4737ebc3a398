"""Widgets that choose layers of the project, or files, and give their paths to the session."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from html import escape
from pathlib import Path
from typing import Any

from qgis.core import QgsMapLayer, QgsProject, QgsProviderRegistry, QgsRasterLayer, QgsVectorLayer
from qgis.gui import QgsMapLayerComboBox
from qgis.PyQt.QtCore import Qt, QTimer, pyqtSignal
from qgis.PyQt.QtWidgets import (
    QComboBox,
    QFileDialog,
    QHBoxLayout,
    QHeaderView,
    QPushButton,
    QToolButton,
    QTreeWidget,
    QTreeWidgetItem,
    QVBoxLayout,
    QWidget,
)

from ..sdm_plugin.language import tr
from ..sdm_plugin.rasters.layers import natural_order
from .layers import OURS
from .session import Session

_CHECKED, _UNCHECKED = Qt.CheckState.Checked, Qt.CheckState.Unchecked
_PATH, _LAYER_ID = Qt.ItemDataRole.UserRole, Qt.ItemDataRole.UserRole + 1


def button(text: str, action: Any) -> QPushButton:
    widget = QPushButton(text)
    widget.setAutoDefault(False)
    widget.clicked.connect(lambda: action())
    return widget


def row(*widgets: QWidget, stretch: bool = True) -> QHBoxLayout:
    layout = QHBoxLayout()
    layout.setContentsMargins(0, 0, 0, 0)
    for widget in widgets:
        layout.addWidget(widget)
    if stretch:
        layout.addStretch()
    return layout


class LayerPicker(QWidget):
    """One layer or file. If the layer leaves the project, the study keeps its data."""

    picked = pyqtSignal(str)

    def __init__(self, session: Session, filters: Any) -> None:
        super().__init__()
        self._sources, self._path, self._layer_id = session.sources, "", ""
        self._file = ""
        self.combo = QgsMapLayerComboBox()
        self.combo.setFilters(filters)
        self.combo.setAllowEmptyLayer(True)
        self.combo.setCurrentIndex(0)
        self.combo.setSizeAdjustPolicy(
            QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon
        )
        self.combo.activated.connect(self._activated)
        browse = QToolButton(text="…", toolTip=tr("Choose a file"))
        browse.clicked.connect(self._browse)
        self.setLayout(row(self.combo, browse, stretch=False))
        self._edited = QTimer(self, singleShot=True, interval=300)
        self._edited.timeout.connect(self._read_layer)
        QgsProject.instance().layersRemoved.connect(self._layers_removed)

    @property
    def identity(self) -> str:
        """Unlike the path, this stays the same while a layer is edited."""
        return self._layer_id or self._path

    def set_layer(self, layer: QgsMapLayer) -> None:
        self.combo.setLayer(layer)
        self._activated()

    def set_file(self, path: str) -> None:
        self._show_file(path)
        self._activated()

    def _show_file(self, path: str) -> None:
        self._file, self._layer_id = path, ""
        self.combo.setAdditionalItems([Path(path.partition("|")[0]).name])
        self.combo.setCurrentIndex(self.combo.count() - 1)

    def _browse(self) -> None:
        if path := QFileDialog.getOpenFileName(self, tr("Choose a file"))[0]:
            self.set_file(path)

    def _activated(self) -> None:
        if former := QgsProject.instance().mapLayer(self._layer_id):
            for signal in _edit_signals(former):
                signal.disconnect(self._on_edit)
        layer = self.combo.currentLayer()
        self._layer_id = layer.id() if layer else ""
        if layer:
            for signal in _edit_signals(layer):
                signal.connect(self._on_edit)
            self._read_layer()
        else:
            self._pick(self._file if self.combo.currentIndex() > 0 else "")

    def _on_edit(self) -> None:
        self._edited.start()

    def _read_layer(self) -> None:
        if layer := QgsProject.instance().mapLayer(self._layer_id):
            self._pick(self._sources.path_of(layer))

    def _pick(self, path: str) -> None:
        self._path = path
        self.picked.emit(path)

    def _layers_removed(self, ids: list[str]) -> None:
        if self._layer_id in ids:
            self._show_file(self._path)


def _edit_signals(layer: QgsMapLayer) -> list[Any]:
    signals = [layer.dataChanged, layer.crsChanged]
    if isinstance(layer, QgsVectorLayer):
        signals += [layer.subsetStringChanged, layer.layerModified, layer.editingStopped]
    return signals


class RasterPicker(QWidget):
    """The project's rasters and any files, to tick; a second column marks the categorical ones."""

    def __init__(self, session: Session, key: str, categorical_key: str = "") -> None:
        super().__init__()
        self._session, self._key, self._categorical_key = session, key, categorical_key
        self.tree = QTreeWidget(rootIsDecorated=False, minimumHeight=110)
        self.tree.setHeaderLabels([tr("Raster"), tr("Categorical")][: 2 if categorical_key else 1])
        header = self.tree.header()
        header.setStretchLastSection(False)
        header.setSectionResizeMode(QHeaderView.ResizeMode.ResizeToContents)
        header.setSectionResizeMode(0, QHeaderView.ResizeMode.Stretch)
        self.tree.itemChanged.connect(self._choose)
        self.all = button(tr("Tick all"), lambda: self._tick(dict.fromkeys(self._items(), True)))
        clear = button(tr("Tick none"), lambda: self._tick({}))
        layout = QVBoxLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.addWidget(self.tree)
        layout.addLayout(row(self.all, clear, button(tr("Add files…"), self._browse)))
        QgsProject.instance().layersAdded.connect(self._layers_added)
        QgsProject.instance().layersRemoved.connect(self._layers_removed)
        self._layers_added(QgsProject.instance().mapLayers().values())

    def set_files(self, paths: Iterable[str], categorical: Iterable[str] = ()) -> None:
        """Tick these and no others."""
        classes = list(categorical)
        for path in classes:
            self._add(path).setCheckState(1, _CHECKED)
        self._tick({self._add(path).data(0, _PATH): True for path in (*paths, *classes)})

    def _items(self) -> dict[str, QTreeWidgetItem]:
        items = map(self.tree.topLevelItem, range(self.tree.topLevelItemCount()))
        return {item.data(0, _PATH): item for item in items}

    def _add(self, path: str, name: str = "") -> QTreeWidgetItem:
        if (item := self._items().get(path)) is None:
            item = QTreeWidgetItem([name or Path(path).stem])
            item.setData(0, _PATH, path)
            item.setToolTip(0, f"<p>{escape(path)}</p>")
            for column in range(self.tree.columnCount()):
                item.setCheckState(column, _UNCHECKED)
            self.tree.addTopLevelItem(item)
        return item

    def _browse(self) -> None:
        kinds = QgsProviderRegistry.instance().fileRasterFilters()
        if paths := QFileDialog.getOpenFileNames(self, tr("Add files…"), "", kinds)[0]:
            ticked = [p for p, item in self._items().items() if item.checkState(0) == _CHECKED]
            self.set_files([*ticked, *paths])

    def _tick(self, ticked: Mapping[str, bool]) -> None:
        self.tree.blockSignals(True)
        for path, item in self._items().items():
            item.setCheckState(0, _CHECKED if path in ticked else _UNCHECKED)
        self.tree.blockSignals(False)
        self._choose()

    def _choose(self, clicked: QTreeWidgetItem | None = None, column: int = 0) -> None:
        if clicked and column == 1 and clicked.checkState(1) == _CHECKED:
            clicked.setCheckState(0, _CHECKED)
        ticked = {p: item for p, item in self._items().items() if item.checkState(0) == _CHECKED}
        for item in ticked.values():
            if layer := QgsProject.instance().mapLayer(item.data(0, _LAYER_ID) or ""):
                self._session.sources.path_of(layer)
        classes = [path for path, item in ticked.items() if item.checkState(1) == _CHECKED]
        choices = {self._key: [path for path in ticked if path not in classes] or classes}
        if self._categorical_key:
            choices[self._categorical_key] = classes
        self._session.choose(**choices)

    def _layers_added(self, layers: Iterable[QgsMapLayer]) -> None:
        self.tree.blockSignals(True)
        for layer in sorted(layers, key=lambda layer: natural_order(layer.name())):
            readable = isinstance(layer, QgsRasterLayer) and layer.providerType() == "gdal"
            if readable and not layer.customProperty(OURS):
                self._add(layer.source(), layer.name()).setData(0, _LAYER_ID, layer.id())
                layer.crsChanged.connect(self._choose)
                layer.styleChanged.connect(self._choose)  # which follows a change of NoData
        self.tree.blockSignals(False)

    def _layers_removed(self, ids: list[str]) -> None:
        for item in self._items().values():
            if item.data(0, _LAYER_ID) in ids and item.checkState(0) != _CHECKED:
                self.tree.takeTopLevelItem(self.tree.indexOfTopLevelItem(item))

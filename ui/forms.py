"""Forms built from the algorithms' own parameter definitions, so that no default is copied."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any, Callable

from qgis.core import QgsMapLayerProxyModel, QgsProcessing
from qgis.gui import QgsCheckableComboBox, QgsCollapsibleGroupBoxBasic, QgsDoubleSpinBox
from qgis.PyQt.QtWidgets import (
    QCheckBox,
    QComboBox,
    QHBoxLayout,
    QLabel,
    QLineEdit,
    QVBoxLayout,
    QWidget,
)

from ..processing_provider.chain import registered
from ..sdm_plugin.language import tr
from .pickers import LayerPicker
from .session import Session

Choose = Callable[[Any], None]
_LARGEST = 2**31 - 1


class Form(QWidget):
    def __init__(
        self, session: Session, algorithm: str = "", keys: Iterable[str] = (), prefix: str = ""
    ) -> None:
        super().__init__()
        self._session, self._prefix = session, prefix
        self.fields: dict[str, Any] = {}
        self._rows: dict[str, QWidget] = {}
        QVBoxLayout(self).setContentsMargins(0, 0, 0, 0)
        self.add(algorithm, keys)

    def add(self, algorithm: str, keys: Iterable[str]) -> None:
        for key in keys:
            self._add(registered(algorithm).parameterDefinition(key))

    def add_row(self, key: str, text: str, widget: QWidget) -> None:
        """Labels wrap, so that no language or font makes the form wider than its column."""
        self.fields[key], self._rows[key] = widget, QWidget()
        widget.setToolTip(key)  # error messages name settings by their keys
        widget.setAccessibleName(text)
        wide = isinstance(widget, (LayerPicker, QLineEdit))
        layout = (QVBoxLayout if wide else QHBoxLayout)(self._rows[key])
        layout.setContentsMargins(0, 0, 0, 0)
        layout.addWidget(QLabel(text, wordWrap=True), 1)
        layout.insertWidget(0 if isinstance(widget, QCheckBox) else 1, widget)
        self.layout().addWidget(self._rows[key])

    def show_row(self, key: str, shown: bool) -> None:
        self._rows[key].setVisible(shown)

    def _add(self, definition: Any) -> None:
        key, default, kind = definition.name(), definition.defaultValue(), definition.type()

        def choose(value: Any) -> None:
            self._session.choose(**{self._prefix + key: None if value == default else value})

        if kind in ("source", "raster"):
            widget: Any = LayerPicker(self._session, _filters(definition))
            widget.picked.connect(choose)
        else:
            widget = _WIDGETS[kind](definition, choose)
        self.add_row(key, definition.description(), widget)


def folded(title: str, content: QWidget) -> QgsCollapsibleGroupBoxBasic:
    """Settings that the default path never needs to open."""
    box = QgsCollapsibleGroupBoxBasic(title)
    QVBoxLayout(box).addWidget(content)
    box.setCollapsed(True)
    return box


def _filters(definition: Any) -> Any:
    kinds = QgsMapLayerProxyModel.Filter
    if definition.type() == "raster":
        return kinds.RasterLayer
    if QgsProcessing.SourceType.TypeVectorPolygon in definition.dataTypes():
        return kinds.PolygonLayer
    return kinds.PointLayer | kinds.NoGeometry


def _enum(definition: Any, choose: Choose) -> QWidget:
    widget = QgsCheckableComboBox() if definition.allowMultiple() else QComboBox()
    widget.addItems(definition.options())
    if definition.allowMultiple():
        widget.setCheckedItems(definition.defaultValue() or [])
        widget.checkedItemsChanged.connect(choose)
    else:
        widget.setCurrentText(definition.defaultValue())
        widget.currentTextChanged.connect(choose)
    return widget


def _number(definition: Any, choose: Choose) -> QWidget:
    whole, default = definition.dataType() == definition.Type.Integer, definition.defaultValue()
    widget = QgsDoubleSpinBox()
    widget.setKeyboardTracking(False)
    widget.setDecimals(0 if whole else 3)
    high = min(definition.maximum(), 2**53 if whole else _LARGEST)
    low, step = max(definition.minimum(), -_LARGEST), 0.05 if high <= 1 else 1
    widget.setSingleStep(step)
    widget.setFixedWidth(widget.fontMetrics().horizontalAdvance("0" * 14))
    if default is None:
        # One step below the least value stands for no value.
        widget.setRange(low - step, high)
        widget.setClearValue(widget.minimum(), tr("not set"))
    else:
        widget.setRange(low, high)
        widget.setClearValue(default)
    widget.clear()
    widget.valueChanged.connect(lambda v: choose(None if v < low else int(v) if whole else v))
    return widget


def _boolean(definition: Any, choose: Choose) -> QWidget:
    widget = QCheckBox(checked=definition.defaultValue())
    widget.toggled.connect(choose)
    return widget


def _string(definition: Any, choose: Choose) -> QWidget:
    widget = QLineEdit(definition.defaultValue() or "")
    widget.editingFinished.connect(lambda: choose(widget.text().strip()))
    return widget


_WIDGETS = {"enum": _enum, "number": _number, "boolean": _boolean, "string": _string}

"""What differs between QGIS versions."""

from __future__ import annotations

from qgis.core import Qgis, QgsField
from qgis.PyQt import QtCore


def field(name: str, value_type: type) -> QgsField:
    if Qgis.QGIS_VERSION_INT >= 33800:
        types = QtCore.QMetaType.Type
        text = types.QString
    else:
        types = QtCore.QVariant
        text = types.String
    return QgsField(name, {int: types.LongLong, float: types.Double}.get(value_type, text))


def plain_value(value: object) -> object:
    """A null, which Qt 5 wraps in a QVariant, as None; a date as ISO text."""
    if isinstance(value, QtCore.QVariant):
        return None if value.isNull() else value.value()
    if isinstance(value, (QtCore.QDate, QtCore.QDateTime, QtCore.QTime)):
        return value.toString(QtCore.Qt.DateFormat.ISODate)
    return value


def value_type(own: QgsField) -> type:
    if not own.isNumeric():
        return str
    return float if own.type() == field("", float).type() else int

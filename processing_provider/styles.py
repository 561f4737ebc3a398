"""Styles for output layers, as QML."""

from __future__ import annotations

from html import escape

import numpy as np
from qgis.core import (
    QgsMapLayer,
    QgsProcessingContext,
    QgsProcessingFeedback,
    QgsProcessingLayerPostProcessorInterface,
)
from qgis.PyQt.QtXml import QDomDocument

from ..sdm_plugin.language import tr
from ..sdm_plugin.report.palettes import Palette


def _single_symbol(symbol: str, layer: str, **options: str) -> str:
    settings = "".join(
        f'<Option name="{k}" type="QString" value="{v}"/>' for k, v in options.items()
    )
    return (
        '<qgis version="3.22"><renderer-v2 type="singleSymbol"><symbols>'
        f'<symbol type="{symbol}" name="0"><layer class="{layer}"><Option type="Map">{settings}'
        "</Option></layer></symbol></symbols></renderer-v2></qgis>"
    )


POINT_STYLE = _single_symbol(
    "marker", "SimpleMarker", color="{colour}", outline_style="no", size="{size}"
)
OUTLINE_STYLE = _single_symbol(
    "fill", "SimpleFill", style="no", outline_color="213,94,0,255", outline_width="0.5"
)


def raster_style(palette: Palette) -> str:
    if palette.labels:
        entries = "".join(
            f'<paletteEntry value="{value}" color="{colour}" label="{escape(tr(text))}"/>'
            for value, (colour, text) in enumerate(
                zip(palette.colours, palette.labels), int(palette.low)
            )
        )
        attributes, body = 'type="paletted"', f"<colorPalette>{entries}</colorPalette>"
    else:
        low, high = palette.low, palette.high
        items = "".join(
            f'<item value="{value}" color="{colour}" alpha="255" label="{value:.3g}"/>'
            for value, colour in zip(np.linspace(low, high, len(palette.colours)), palette.colours)
        )
        attributes = (
            f'type="singlebandpseudocolor" classificationMin="{low}" classificationMax="{high}"'
        )
        body = (
            f'<rastershader><colorrampshader colorRampType="INTERPOLATED" minimumValue="{low}" '
            f'maximumValue="{high}">{items}</colorrampshader></rastershader>'
        )
    renderer = f'<rasterrenderer {attributes} band="1" opacity="1">{body}</rasterrenderer>'
    return f'<qgis version="3.22"><pipe>{renderer}</pipe></qgis>'


class _Styler(QgsProcessingLayerPostProcessorInterface):
    def __init__(self, qml: str) -> None:
        super().__init__()
        self.qml = qml

    def postProcessLayer(
        self, layer: QgsMapLayer, context: QgsProcessingContext, feedback: QgsProcessingFeedback
    ) -> None:
        document = QDomDocument()
        document.setContent(self.qml)
        layer.importNamedStyle(document)
        layer.triggerRepaint()


# QGIS drops the Python half of a post-processor that nothing else refers to.
_stylers: list[_Styler] = []


def style_on_loading(destination: str, qml: str, context: QgsProcessingContext) -> None:
    """Processing ignores a .qml file when it loads results, so it is told the style too."""
    if context.willLoadLayerOnCompletion(destination):
        _stylers.append(_Styler(qml))
        context.layerToLoadOnCompletionDetails(destination).setPostProcessor(_stylers[-1])

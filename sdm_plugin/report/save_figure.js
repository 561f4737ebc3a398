// A canvas records no resolution, so a pHYs chunk goes in after the PNG's header.
function withResolution(png, dpi) {
  const chunk = new Uint8Array(21), view = new DataView(chunk.buffer);
  view.setUint32(0, 9);
  chunk.set(new TextEncoder().encode("pHYs"), 4);
  view.setUint32(8, Math.round(dpi / 0.0254));
  view.setUint32(12, Math.round(dpi / 0.0254));
  chunk[16] = 1;
  let crc = -1;
  for (const byte of chunk.subarray(4, 17)) {
    crc ^= byte;
    for (let bit = 0; bit < 8; bit++) crc = (crc >>> 1) ^ (crc & 1 ? 0xedb88320 : 0);
  }
  view.setInt32(17, ~crc);
  return new Blob([png.slice(0, 33), chunk, png.slice(33)], { type: "image/png" });
}

async function figureFile(figure, format) {
  const text = new XMLSerializer().serializeToString(figure.querySelector("svg"));
  const svg = new Blob([text], { type: "image/svg+xml" });
  if (format === "svg") return svg;
  const image = new Image(), canvas = document.createElement("canvas");
  await new Promise((done) => Object.assign(image, { onload: done, src: URL.createObjectURL(svg) }));
  canvas.width = Math.round((image.width * {{ dpi }}) / {{ svg_dpi }});
  canvas.height = Math.round((image.height * {{ dpi }}) / {{ svg_dpi }});
  canvas.getContext("2d").drawImage(image, 0, 0, canvas.width, canvas.height);
  return withResolution(await new Promise((done) => canvas.toBlob(done)), {{ dpi }});
}

for (const button of document.querySelectorAll("figure button")) {
  button.onclick = async () => {
    const figure = button.closest("figure"), link = document.createElement("a");
    link.href = URL.createObjectURL(await figureFile(figure, button.dataset.format));
    link.download = figure.id + "." + button.dataset.format;
    link.click();
  };
}

// Scenes: functions that paint a context of a given width and height.

import { drawCovering } from "./compose.js";

function sky(context, width, height, stops) {
  const gradient = context.createLinearGradient(0, 0, 0, height);
  for (const [at, colour] of stops) gradient.addColorStop(at, colour);
  context.fillStyle = gradient;
  context.fillRect(0, 0, width, height);
}

export const BUILT_IN = {
  "Neon grid"(context, width, height) {
    sky(context, width, height, [[0, "#140f46"], [0.499, "#e65a82"], [0.5, "#190a32"], [1, "#0a051e"]]);
    context.strokeStyle = "#3cc8e6";
    context.beginPath();
    for (let step = -12; step <= 12; step++) {
      context.moveTo(width * (0.5 + step / 24), height / 2);
      context.lineTo(width * (0.5 + step / 4), height);
      const y = (height / 2) * (1 + 1 / (step + 13));
      context.moveTo(0, y);
      context.lineTo(width, y);
    }
    context.stroke();
  },
  Beach(context, width, height) {
    sky(context, width, height, [[0, "#3d8fe0"], [0.42, "#cfeaff"], [0.421, "#11708f"], [0.66, "#55d0c8"],
      [0.68, "#f4ecd2"], [1, "#d9bd84"]]);
  },
  Space(context, width, height) {
    sky(context, width, height, [[0, "#02020c"], [1, "#141a45"]]);
    context.fillStyle = "#fff";
    for (let star = 1; star < 240; star++) {
      const size = 1 + (star % 7 === 0);
      context.fillRect(((star * star * 0.618) % 1) * width, ((star * 0.7549) % 1) * height, size, size);
    }
  },
};

export function pictureScene(picture) {
  return (context, width, height) => drawCovering(context, picture, picture.width, picture.height, width, height);
}

// A 90° view into an equirectangular picture. `look` holds yaw and pitch in radians, and may change.
export function panoramaScene(picture, look) {
  const [columns, rows] = [2048, 1024];
  const flat = new OffscreenCanvas(columns, rows).getContext("2d");
  flat.drawImage(picture, 0, 0, columns, rows);
  const source = new Uint32Array(flat.getImageData(0, 0, columns, rows).data.buffer);
  const view = new OffscreenCanvas(1, 1).getContext("2d");
  let painted;
  return (context, width, height) => {
    const wanted = [look.yaw, look.pitch, width, height].join();
    if (wanted !== painted) {
      painted = wanted;
      const [w, h] = [480, Math.max(1, Math.round((480 * height) / width))];
      const image = new ImageData(w, h);
      const pixels = new Uint32Array(image.data.buffer);
      const [cos, sin] = [Math.cos(look.pitch), Math.sin(look.pitch)];
      for (let y = 0; y < h; y++) {
        const down = (2 * y - h) / w;
        const [up, forward] = [sin - down * cos, cos + down * sin];
        for (let x = 0; x < w; x++) {
          const right = (2 * x - w) / w;
          const u = (Math.atan2(right, forward) + look.yaw) / (2 * Math.PI) + 0.5;
          const v = 0.5 - Math.atan2(up, Math.sqrt(right * right + forward * forward)) / Math.PI;
          pixels[y * w + x] = source[Math.min(rows - 1, (v * rows) | 0) * columns + (((u - Math.floor(u)) * columns) | 0)];
        }
      }
      Object.assign(view.canvas, { width: w, height: h });
      view.putImageData(image, 0, 0);
    }
    context.drawImage(view.canvas, 0, 0, width, height);
  };
}

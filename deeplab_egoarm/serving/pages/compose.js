// Drawing a frame's arms over a scene, with 2D canvas operations alone.

const layer = document.createElement("canvas").getContext("2d");

// The mask is grey, not transparent, so: scene × (1 − mask) + frame × mask.
export function drawArms(context, frame, mask) {
  const { width, height } = frame;
  if (layer.canvas.width !== width || layer.canvas.height !== height) Object.assign(layer.canvas, { width, height });
  const draw = (target, mode, picture) => {
    target.globalCompositeOperation = mode;
    picture ? target.drawImage(picture, 0, 0) : target.fillRect(0, 0, width, height);
  };
  layer.fillStyle = "#fff";
  draw(layer, "copy", mask);
  draw(layer, "difference", null);
  draw(context, "multiply", layer.canvas);
  draw(layer, "copy", mask);
  draw(layer, "multiply", frame);
  draw(context, "lighter", layer.canvas);
  context.globalCompositeOperation = "source-over";
}

// Fills the context with the middle of a picture, undistorted.
export function drawCovering(context, picture, pictureWidth, pictureHeight, width, height) {
  const scale = Math.max(width / pictureWidth, height / pictureHeight);
  const [w, h] = [pictureWidth * scale, pictureHeight * scale];
  context.drawImage(picture, (width - w) / 2, (height - h) / 2, w, h);
}

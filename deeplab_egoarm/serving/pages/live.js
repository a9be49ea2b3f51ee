// The live page: camera → server → arms in a scene.

import { Source } from "./camera.js";
import { drawArms } from "./compose.js";
import { Link } from "./link.js";
import { BUILT_IN, panoramaScene, pictureScene } from "./scenes.js";

const $ = (id) => document.getElementById(id);
const view = $("view").getContext("2d");
const scenes = new Map();
const look = { yaw: 0, pitch: -0.25 };
const source = new Source();
const LOST = "The connection to the server is lost. Reconnecting…";
let shown = [];

function addScene(name, paint) {
  if (!scenes.has(name)) $("scene").add(new Option(name));
  scenes.set(name, paint);
}

function paintEmpty() {
  if (!source.ready) scenes.get($("scene").value)(view, view.canvas.width, view.canvas.height);
}

function show({ frame, mask, error, delayMs }) {
  if (error) return void ($("message").textContent = error);
  const { width, height } = frame;
  const eyes = $("side-by-side").checked ? 2 : 1;
  if (view.canvas.width !== eyes * width || view.canvas.height !== height) {
    Object.assign(view.canvas, { width: eyes * width, height });
  }
  if ($("mask").checked) {
    view.drawImage(mask, 0, 0);
  } else {
    scenes.get($("scene").value)(view, width, height);
    drawArms(view, frame, mask);
  }
  if (eyes === 2) view.drawImage(view.canvas, 0, 0, width, height, width, 0, width, height);
  const now = performance.now();
  shown = [...shown.filter((entry) => now - entry.now < 1000), { now, delayMs }];
  const delay = shown.reduce((sum, entry) => sum + entry.delayMs, 0) / shown.length;
  $("stats").value = `${shown.length} fps · ${delay.toFixed(0)} ms`;
}

function showConnection(connected) {
  if (!connected) $("stats").value = "";
  if (!connected || $("message").textContent === LOST) $("message").textContent = connected ? "" : LOST;
}

// Wraps an action so that its failure is explained on the page.
const explained = (action) => async (event) => {
  $("message").textContent = "";
  try {
    await action(event?.target.files?.[0]);
  } catch (error) {
    $("message").textContent = error.message;
  }
};

const sceneFromFile = (makeScene) => explained(async (file) => {
  if (!file) return;
  const picture = await createImageBitmap(file).catch(() => {
    throw new Error(`This browser cannot read ${file.name}. Try a JPEG or a PNG.`);
  });
  addScene(file.name, makeScene(picture, look));
  $("scene").selectedIndex = [...scenes.keys()].indexOf(file.name);
  paintEmpty();
});

for (const [name, paint] of Object.entries(BUILT_IN)) addScene(name, paint);
const link = new Link("/v1/stream", show, showConnection);
source.onFrame((video) => link.offer(video, video.videoWidth, video.videoHeight));

$("scene").onchange = paintEmpty;
$("camera").onclick = explained(() => source.openCamera(960, 720));
$("video-file").onchange = explained((file) => file && source.openFile(file));
$("picture").onchange = sceneFromFile(pictureScene);
$("panorama").onchange = sceneFromFile(panoramaScene);
$("fullscreen").onclick = explained(() => $("stage").requestFullscreen());
$("view").onpointermove = ({ buttons, movementX, movementY }) => {
  if (!buttons) return;
  look.yaw -= movementX / 300;
  look.pitch = Math.max(-1.5, Math.min(1.5, look.pitch + movementY / 300));
  paintEmpty();
};
addEventListener("deviceorientation", ({ alpha, beta, gamma }) => {
  if (alpha === null) return;
  // Where the back of the phone points: the W3C rotation matrix applied to (0, 0, −1).
  const [a, b, g] = [alpha, beta, gamma].map((degrees) => (degrees * Math.PI) / 180);
  const east = -Math.cos(a) * Math.sin(g) - Math.sin(a) * Math.sin(b) * Math.cos(g);
  const north = -Math.sin(a) * Math.sin(g) + Math.cos(a) * Math.sin(b) * Math.cos(g);
  Object.assign(look, { yaw: Math.atan2(east, north), pitch: Math.asin(-Math.cos(b) * Math.cos(g)) });
});

paintEmpty();
$("camera").click();

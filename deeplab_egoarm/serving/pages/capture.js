// The capture page: speaks the paper's five poses, records each and the empty room, and uploads them.

import { Source } from "./camera.js";
import { drawArms, drawCovering } from "./compose.js";
import { Link } from "./link.js";
import { BUILT_IN } from "./scenes.js";

const SIDE = 720;
const PREVIEW = 360;
const POSES = {
  close_hands: "Close both hands, and move them slowly.",
  open_palm: "Open both hands, palms towards you.",
  open_dorsum: "Open both hands, backs towards you.",
  left_arm: "Show only your left arm.",
  right_arm: "Show only your right arm.",
  empty_room: "Lower your arms, turn away from the green screen, and look around the room.",
};

const $ = (id) => document.getElementById(id);
const view = $("view").getContext("2d");
const square = Object.assign(document.createElement("canvas"), { width: SIDE, height: SIDE });
const source = new Source();
const wait = (ms) => new Promise((resolve) => setTimeout(resolve, ms));
let unsaved = false;

function preview({ frame, mask, error }) {
  if (view.canvas.width !== frame.width) Object.assign(view.canvas, { width: frame.width, height: frame.height });
  $("stats").value = error ?? "";
  if (error) return view.drawImage(frame, 0, 0);
  BUILT_IN["Neon grid"](view, frame.width, frame.height);
  drawArms(view, frame, mask);
}

async function announce(text, pauseMs) {
  $("prompt").textContent = text;
  const utterance = new SpeechSynthesisUtterance(text);
  const spoken = new Promise((resolve) => (utterance.onend = utterance.onerror = resolve));
  speechSynthesis.speak(utterance);
  await Promise.race([spoken, wait(7000)]);
  await wait(pauseMs);
}

async function record(seconds) {
  const mimeType = ["video/webm;codecs=vp8", "video/mp4"].find((type) => MediaRecorder.isTypeSupported(type));
  const stream = square.captureStream(30);
  const recorder = new MediaRecorder(stream, { mimeType, videoBitsPerSecond: 8e6 });
  const clip = new Promise((resolve) => (recorder.ondataavailable = ({ data }) => resolve(data)));
  const started = new Promise((resolve) => (recorder.onstart = resolve));
  recorder.start();
  await started;
  await wait(1000 * seconds);
  recorder.stop();
  stream.getTracks().forEach((track) => track.stop());
  return clip;
}

// Sends until it succeeds. After a failure the data stays here, and a button tries again.
async function send(method, path, body) {
  for (;;) {
    const response = await fetch(path, { method, body }).catch(() => null);
    const reply = await response?.json().catch(() => null);
    if (response?.ok) return reply;
    const reason = typeof reply?.detail === "string" ? reply.detail : "The server did not answer.";
    if ([400, 409, 413, 415, 422].includes(response?.status)) throw new Error(reason);
    $("message").textContent = `Not saved yet. ${reason}`;
    $("retry").hidden = false;
    await new Promise((resolve) => ($("retry").onclick = resolve));
    $("retry").hidden = true;
    $("message").textContent = "";
  }
}

async function recordTake(attributes, seconds) {
  if (!source.ready) await source.openCamera(SIDE, SIDE);
  const { id } = await send("POST", "/v1/takes", JSON.stringify(attributes));
  // Uploads queue up behind the recording, so a failure never interrupts someone in a headset.
  let uploads = Promise.resolve();
  const refused = [];
  for (const [pose, instruction] of Object.entries(POSES)) {
    await announce(instruction, Math.min(pose === "empty_room" ? 3000 : 1500, 300 * seconds));
    $("prompt").textContent = `● Recording. ${instruction}`;
    const clip = await record(seconds);
    uploads = uploads
      .then(() => send("PUT", `/v1/takes/${id}/${pose}`, clip))
      .catch((error) => refused.push(`${pose}: ${error.message}`));
  }
  await announce("That is all. Saving…", 0);
  await uploads;
  if (refused.length) throw new Error(`Not saved: ${refused.join(" ")}`);
  $("prompt").textContent = `Saved ${attributes.person}'s take as ${id}.`;
}

const link = new Link("/v1/key", preview, (connected) => ($("stats").value = connected ? "" : "Reconnecting…"));
let frames = 0;
source.onFrame((video) => {
  drawCovering(square.getContext("2d"), video, video.videoWidth, video.videoHeight, SIDE, SIDE);
  if (frames++ % 3 === 0) link.offer(square, PREVIEW, PREVIEW); // the recording comes first
});
source.openCamera(SIDE, SIDE).catch((error) => ($("message").textContent = error.message));

$("form").onsubmit = async (event) => {
  event.preventDefault();
  const attributes = Object.fromEntries(new FormData(event.target));
  $("message").textContent = "";
  unsaved = $("fields").disabled = true;
  await recordTake(attributes, $("seconds").valueAsNumber).catch((error) => ($("message").textContent = error.message));
  unsaved = $("fields").disabled = false;
};
addEventListener("beforeunload", (event) => unsaved && event.preventDefault());

// The WebSocket to the server. It keeps each frame until its mask returns, so the two always match.

const LONGEST_SIDE = 720;
const IN_FLIGHT = 2; // one travels while the server works on the other
const PATIENCE_MS = 3000;

export class Link {
  #pending = new Map();
  #nextId = 0;
  #shownId = -1;
  #retryMs = 250;

  // onResult({frame, mask, error, delayMs}) gets either a mask or an error. onState(connected).
  constructor(path, onResult, onState) {
    Object.assign(this, { path, onResult, onState });
    this.#connect();
  }

  #connect() {
    this.socket = new WebSocket(location.origin.replace("http", "ws") + this.path);
    this.socket.binaryType = "arraybuffer";
    this.socket.onopen = () => {
      this.#retryMs = 250;
      this.onState(true);
    };
    this.socket.onmessage = (event) => this.#receive(event.data);
    this.socket.onclose = () => {
      this.#pending.clear();
      this.onState(false);
      setTimeout(() => this.#connect(), this.#retryMs);
      this.#retryMs = Math.min(2 * this.#retryMs, 3000);
    };
  }

  // Sends a picture, unless the link is down or busy: a late frame is worth less than the next.
  offer(picture, width, height) {
    const sent = performance.now();
    for (const [id, old] of this.#pending) if (sent - old.sent > PATIENCE_MS) this.#pending.delete(id);
    if (this.socket.readyState !== WebSocket.OPEN || this.#pending.size >= IN_FLIGHT) return;
    const scale = Math.min(1, LONGEST_SIDE / Math.max(width, height));
    const frame = document.createElement("canvas");
    [frame.width, frame.height] = [Math.round(width * scale), Math.round(height * scale)];
    frame.getContext("2d").drawImage(picture, 0, 0, frame.width, frame.height);
    const id = this.#nextId++;
    this.#pending.set(id, { frame, sent });
    // toBlob waits for the page to be idle, which a live view never is.
    const text = atob(frame.toDataURL("image/jpeg", 0.85).split(",")[1]);
    const message = new Uint8Array(4 + text.length);
    new DataView(message.buffer).setUint32(0, id);
    for (let i = 0; i < text.length; i++) message[4 + i] = text.charCodeAt(i);
    this.socket.send(message);
  }

  async #receive(data) {
    const { id, error } = typeof data === "string" ? JSON.parse(data) : { id: new DataView(data).getUint32(0) };
    const request = this.#pending.get(id);
    for (const older of this.#pending.keys()) if (older <= id) this.#pending.delete(older);
    if (!request) return;
    const mask = error ? null : await createImageBitmap(new Blob([data.slice(4)]), { colorSpaceConversion: "none" });
    if (id > this.#shownId) {
      this.#shownId = id;
      this.onResult({ frame: request.frame, mask, error, delayMs: performance.now() - request.sent });
    }
    mask?.close();
  }
}

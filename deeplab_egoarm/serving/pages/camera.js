// A camera or a file as a playing <video>, and plain words for why a camera would not open.

const REASONS = {
  NotAllowedError: "The camera was refused. Allow it in the browser's settings for this site, then try again.",
  NotFoundError: "No camera was found. Connect one, then try again.",
  NotReadableError: "The camera is in use. Close the other program, then try again.",
};

export class Source {
  video = Object.assign(document.createElement("video"), { muted: true, loop: true, playsInline: true });

  async openCamera(width, height) {
    if (!navigator.mediaDevices) throw new Error("Browsers give the camera only to HTTPS pages and localhost.");
    this.close();
    try {
      this.video.srcObject = await navigator.mediaDevices.getUserMedia({
        video: { facingMode: "environment", width, height, frameRate: 30 },
      });
    } catch (error) {
      throw new Error(REASONS[error.name] ?? `The camera would not open (${error.name}).`);
    }
    await this.video.play();
  }

  async openFile(file) {
    this.close();
    this.video.src = URL.createObjectURL(file);
    await this.video.play().catch(() => {
      throw new Error(`This browser cannot play ${file.name}. Try an MP4 or a WebM.`);
    });
  }

  close() {
    this.video.srcObject?.getTracks().forEach((track) => track.stop());
    this.video.srcObject = null;
    URL.revokeObjectURL(this.video.src);
    this.video.removeAttribute("src");
  }

  get ready() {
    return this.video.readyState >= HTMLMediaElement.HAVE_CURRENT_DATA;
  }

  // Calls `callback` once for each new frame, whatever is opened later.
  onFrame(callback) {
    const tick = () => {
      this.video.requestVideoFrameCallback(tick);
      if (this.ready) callback(this.video);
    };
    this.video.requestVideoFrameCallback(tick);
  }
}

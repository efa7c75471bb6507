// Plays a moment: from the file itself if this browser can, otherwise from excerpts that the server transcodes.

export class Player {
  #video;
  #notice;
  #moment = null;
  #excerptStart = null; // in the whole video; null while the file itself plays
  #fetchedAhead = false;

  constructor(video, notice) {
    this.#video = video;
    this.#notice = notice;
    video.addEventListener("error", () => this.#recover());
    // With an unknown picture codec a browser plays the sound alone.
    video.addEventListener("loadeddata", () => video.videoWidth === 0 && this.#recover());
    video.addEventListener("ended", () => this.#nextStart !== null && this.#playExcerpt(this.#nextStart));
    video.addEventListener("playing", () => this.#fetchAhead());
  }

  play(moment) {
    this.#moment = moment;
    this.#excerptStart = null;
    this.#notice.hidden = true;
    this.#video.poster = moment.thumbnail;
    if (moment.video) this.#load(`${moment.video}#t=${moment.start_s}`);
    else this.#playExcerpt(moment.start_s);
  }

  stop() {
    this.#moment = null;
    this.#video.removeAttribute("src");
    this.#video.load();
  }

  get #nextStart() {
    if (!this.#moment || this.#excerptStart === null) return null;
    const next = Math.round(this.#excerptStart + this.#video.duration);
    return next > this.#excerptStart && next < this.#moment.duration_s - 0.5 ? next : null;
  }

  #excerptAddress(start) {
    return `${this.#moment.excerpt}&start_s=${start}`;
  }

  #playExcerpt(start) {
    if (start !== this.#moment.start_s) this.#video.removeAttribute("poster");
    this.#excerptStart = start;
    this.#fetchedAhead = false;
    this.#load(this.#excerptAddress(start));
  }

  #load(address) {
    this.#video.src = address;
    this.#video.play().catch(() => {}); // if autoplay is refused, the controls remain
  }

  // Has the server make the next excerpt while this one plays.
  #fetchAhead() {
    if (this.#fetchedAhead || this.#nextStart === null) return;
    this.#fetchedAhead = true;
    fetch(this.#excerptAddress(this.#nextStart), { method: "HEAD" }).catch(() => {});
  }

  async #recover() {
    const moment = this.#moment;
    if (!moment) return;
    if (this.#excerptStart === null) return this.#playExcerpt(moment.start_s);
    const answer = await fetch(this.#video.src).then((reply) => reply.json()).catch(() => ({}));
    if (this.#moment !== moment) return;
    this.#notice.textContent = answer.error ?? "This video cannot be played.";
    this.#notice.hidden = false;
  }
}

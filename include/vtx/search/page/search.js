// Names, captions and queries reach the page only through textContent, so they stay text.
import { Player } from "./player.js";

const PAGE = 24;
const MOST_HITS = 480;
const TYPING_PAUSE_MS = 200;

const $ = (id) => document.getElementById(id);
const player = new Player($("video"), $("video-notice"));

async function api(name, parameters = {}) {
  const reply = await fetch(`api/${name}?${new URLSearchParams(parameters)}`).catch(() => {
    throw new Error("The server does not answer. Is vtx serve still running?");
  });
  const answer = await reply.json();
  if (!reply.ok) throw new Error(answer.error);
  return answer;
}

const summary = api("index").catch(() => ({ videos: 0, windows: 0, duration_s: 0 }));

function clock(seconds) {
  const whole = Math.round(seconds);
  const two = (part) => String(Math.floor(part) % 60).padStart(2, "0");
  const hours = Math.floor(whole / 3600);
  return hours ? `${hours}:${two(whole / 60)}:${two(whole)}` : `${Math.floor(whole / 60)}:${two(whole)}`;
}

const counted = (count, noun) => `${count.toLocaleString()} ${noun}${count === 1 ? "" : "s"}`;
const nameOf = (moment) => moment.path.slice(moment.path.lastIndexOf("/") + 1);
const spanOf = (moment) => `${clock(moment.start_s)} – ${clock(moment.end_s)}`;

// Captions are slow to make, so they are asked for one at a time, and only for cards that came into view.

const captionJobs = [];
let captioning = false;

async function captionOf(id) {
  if (!(await summary).captions) return "";
  return api("caption", { id }).then((answer) => answer.caption, () => "");
}

async function writeCaptions() {
  if (captioning) return;
  captioning = true;
  for (let label; (label = captionJobs.shift()); ) {
    if (label.isConnected) label.textContent = await captionOf(label.dataset.id);
  }
  captioning = false;
}

const inView = new IntersectionObserver((entries) => {
  for (const { target } of entries.filter((entry) => entry.isIntersecting)) {
    inView.unobserve(target);
    captionJobs.push(target.querySelector(".caption"));
  }
  writeCaptions();
});

function card(moment) {
  const item = $("card").content.firstElementChild.cloneNode(true);
  const part = (selector) => item.querySelector(selector);
  const image = part("img");
  image.onload = () => {
    const isTall = image.naturalWidth < 1.2 * image.naturalHeight;
    image.className = isTall ? "loaded tall" : "loaded";
    if (isTall) part(".still").style.backgroundImage = `url("${moment.thumbnail}")`;
  };
  image.onerror = () => part(".still").classList.add("missing");
  image.src = moment.thumbnail;

  const isPart = "score" in moment && moment.end_s - moment.start_s < moment.duration_s;
  part(".time").textContent = isPart ? spanOf(moment) : clock(moment.duration_s);
  part(".track").hidden = !isPart;
  part(".track span").style.left = `${(100 * moment.start_s) / moment.duration_s}%`;
  part(".track span").style.width = `${(100 * (moment.end_s - moment.start_s)) / moment.duration_s}%`;
  part(".name").textContent = nameOf(moment);
  part(".name").title = moment.path;
  part(".score").textContent = moment.score?.toFixed(2) ?? "";
  part(".caption").dataset.id = moment.id;
  part(".card").onclick = () => view(moment);
  return item;
}

// The viewer

let viewed = null;

async function view(moment) {
  viewed = moment;
  $("viewer-name").textContent = nameOf(moment);
  $("viewer-time").textContent = spanOf(moment);
  $("viewer-path").textContent = moment.path;
  $("viewer-caption").textContent = "";
  $("similar").replaceChildren();
  if (!$("viewer").open) $("viewer").showModal();
  $("viewer").scrollTop = 0;
  player.play(moment);

  const similar = await api("similar", { id: moment.id, top: 4, per_video: 1 }).catch(() => []);
  if (viewed !== moment) return;
  $("similar").replaceChildren(...similar.map(card));
  $("similar-section").hidden = similar.length === 0;
  const caption = await captionOf(moment.id);
  if (viewed === moment) $("viewer-caption").textContent = caption;
}

$("viewer").onclose = () => $("viewer").open || player.stop();
$("viewer").onclick = (event) => event.target === $("viewer") && $("viewer").close();
$("close").onclick = () => $("viewer").close();

// The results. The address holds the query, so a search can be bookmarked and Back works.

let latest = 0;

async function show(shown = 0) {
  const turn = ++latest;
  const query = new URLSearchParams(location.search).get("q") ?? "";
  const started = performance.now();
  $("results").ariaBusy = "true";
  let moments = [];
  let failure = "";
  try {
    moments = query
      ? (await api("search", { q: query, top: shown + PAGE, per_video: Number($("one-each").checked) })).slice(shown)
      : await api("videos", { skip: shown, top: PAGE });
  } catch (error) {
    failure = error.message;
  }
  const { videos, windows } = await summary;
  if (turn !== latest) return;

  if (shown === 0) {
    inView.disconnect();
    $("results").replaceChildren();
    scrollTo(0, 0);
  }
  for (const moment of moments) inView.observe($("results").appendChild(card(moment)));
  const total = shown + moments.length;
  const took = `${Math.round(performance.now() - started)} ms`;
  const share = `${total < windows ? `Best ${total} of ` : ""}${counted(windows, "moment")}`;
  document.title = query ? `${query} · vtx` : "vtx";
  $("results").ariaBusy = "false";
  $("title").textContent = query ? `“${query}”` : "All videos";
  $("status").textContent = failure ? "" : query ? `${share} · ${took}` : counted(videos, "video");
  $("grouping").hidden = !query || windows === videos;
  $("more").hidden = moments.length < PAGE || total >= (query ? Math.min(windows, MOST_HITS) : videos);
  $("notice").textContent = failure || "This index holds no videos yet. Add some with vtx index FOLDER.";
  $("notice").hidden = !failure && total > 0;
}

let typing = 0;
let submitted = true; // a query gets one entry in the history, however it was typed

function search() {
  clearTimeout(typing);
  const query = $("query").value.trim();
  const address = new URL(query ? `?${new URLSearchParams({ q: query })}` : ".", location.href);
  if (address.href !== location.href) {
    history[submitted ? "pushState" : "replaceState"](null, "", address);
    submitted = false;
  } else if ($("notice").hidden) {
    return;
  }
  show();
}

function restore() {
  $("viewer").close();
  $("query").value = new URLSearchParams(location.search).get("q") ?? "";
  submitted = true;
  show();
}

$("query").oninput = () => {
  clearTimeout(typing);
  typing = setTimeout(search, TYPING_PAUSE_MS);
};
$("form").onsubmit = (event) => {
  event.preventDefault();
  search();
  submitted = true;
};
$("one-each").onchange = () => show();
$("more").onclick = () => show($("results").children.length);
addEventListener("popstate", restore);
addEventListener("keydown", (event) => {
  if (event.key !== "/" || event.target === $("query") || $("viewer").open) return;
  event.preventDefault();
  $("query").select();
});

summary.then(({ videos, duration_s, captions }) => {
  const minutes = Math.max(1, Math.round(duration_s / 60));
  const length = minutes < 120 ? `${minutes} min` : counted(Math.round(minutes / 60), "hour");
  $("totals").textContent = `${counted(videos, "video")} · ${length}`;
  document.body.classList.toggle("captioned", Boolean(captions));
});
restore();

const $ = (id) => document.getElementById(id);
const facts = JSON.parse($("overview").textContent);
const { first, last, partSteps, stepMs, view, header } = facts;
const perSecond = 1000 / stepMs;
const CHART_STEPS = 40; // either side of the present
const LEAST_RISK = 1e-6;
const isRisk = facts.values === "chances"; // else the numbers are plain values, or there are none

let position = first;
let playing = false;

// ---- Parts: loaded when near, forgotten when far, so that memory stays flat.

const parts = new Map();
const partOf = (step) => Math.floor(step / partSteps);

async function load(number) {
  let text = $(`part-${number}`)?.textContent;
  if (!text) {
    const reply = await fetch(`part-${number}`).catch(() => {
      throw new Error("dinobot replay has stopped. Start it again to see more.");
    });
    text = await reply.text();
    if (!reply.ok) throw new Error(text);
  }
  const part = JSON.parse(text);
  await Promise.all(["pictures", "observations", "heat"].map(async (name) => {
    const image = Object.assign(new Image(), { src: part[name] });
    await image.decode();
    part[name] = await createImageBitmap(image);
  }));
  return part;
}

let loading = false;
async function loadNearby() {
  const here = partOf(position);
  for (const [number, part] of parts) {
    if (Math.abs(number - here) <= 2) continue;
    parts.delete(number);
    for (const name of ["pictures", "observations", "heat"]) part[name]?.close();
  }
  const wanted = [here, here + 1, here - 1, here + 2].find((n) => n >= partOf(first) && n <= partOf(last) && !parts.has(n));
  if (loading || wanted === undefined) return;
  loading = true; // one at a time, so that dragging the timeline queues nothing
  parts.set(wanted, await load(wanted).catch((error) => ({ error })));
  loading = false;
  draw();
  loadNearby();
}

function at(step) {
  const part = step >= first && step <= last && parts.get(partOf(step));
  return part && !part.error ? [part, step % partSteps] : [];
}

// ---- Drawing

const colour = (name) => getComputedStyle(document.body).getPropertyValue(`--${name}`);
const scratch = new OffscreenCanvas(view.columns, view.rows).getContext("2d", { willReadFrequently: true });

function clock(step) {
  const seconds = step / perSecond;
  return `${Math.floor(seconds / 60)}:${(seconds % 60).toFixed(2).padStart(5, "0")}`;
}

function percent(risk) {
  return risk < 1e-5 ? "<0.001%" : `${Number((100 * risk).toPrecision(2))}%`;
}

function written(number) {
  return isRisk ? percent(number) : facts.values === "none" ? "" : `${Number(number.toPrecision(4))}`;
}

// The chart's scale, from a number to its depth below the top (0 to 1), and its labelled lines.
function axis(steps) {
  if (isRisk) {
    const ticks = [[1, "100%"], [1e-2, "1%"], [1e-4, "0.01%"], [1e-6, "0.0001%"]];
    return [(risk) => Math.log(Math.max(risk, LEAST_RISK)) / Math.log(LEAST_RISK), ticks];
  }
  if (facts.values === "none") return [() => 0, []];
  const numbers = steps.map(at).flatMap(([part, i]) => [...(part?.numbers[i] ?? []), ...(part?.otherNumbers?.[i] ?? [])]);
  const [least, most] = [Math.min(...numbers), Math.max(...numbers)];
  const power = 10 ** Math.floor(Math.log10((most - least || 1) / 3));
  const gap = power * [1, 2, 5, 10].find((times) => 4 * times * power >= most - least);
  const [low, count] = [Math.floor(least / gap), Math.max(Math.ceil(most / gap) - Math.floor(least / gap), 1)];
  const ticks = Array.from({ length: count + 1 }, (_, i) => Number(((low + i) * gap).toPrecision(6)));
  return [(value) => 1 - (value / gap - low) / count, ticks.map((tick) => [tick, `${tick}`])];
}

// One frame of a grey strip, as a stencil in a colour.
function stencil(strip, row, fill) {
  scratch.globalCompositeOperation = "copy";
  scratch.drawImage(strip, 0, -row * view.rows);
  const image = scratch.getImageData(0, 0, view.columns, view.rows);
  for (let i = 0; i < image.data.length; i += 4) image.data[i + 3] = image.data[i];
  scratch.putImageData(image, 0, 0);
  scratch.globalCompositeOperation = "source-in";
  scratch.fillStyle = fill;
  scratch.fillRect(0, 0, view.columns, view.rows);
  return scratch.canvas;
}

function cleared(id) {
  const context = $(id).getContext("2d");
  context.reset();
  return context;
}

function drawPictures(part, index) {
  const [game, seen, heat] = ["game", "seen", "heat"].map(cleared);
  game.scale(2, 2);
  game.drawImage(part.pictures, 0, index * 150, 600, 150, 0, 0, 600, 150);
  for (let frame = 0; frame < view.history; frame++) {
    const newest = frame === view.history - 1;
    const ink = stencil(part.observations, index * view.history + frame, colour(newest ? "text" : "jump"));
    seen.globalAlpha = newest ? 1 : 0.15 * (frame + 1);
    seen.drawImage(ink, 0, 0);
    heat.globalAlpha = newest ? 0.2 : 0;
    heat.drawImage(ink, 0, 0);
  }
  const glow = stencil(part.heat, index, colour("heat"));
  heat.globalAlpha = 1;
  for (let coat = 0; coat < 2; coat++) heat.drawImage(glow, 0, 0);
  if ($("glow").checked && view.area) game.drawImage(glow, ...view.area);
}

function drawChart() {
  const chart = cleared("chart");
  const [left, right, top, bottom] = [125, 1185, 16, $("chart").height - 80];
  const x = (step) => left + ((step - position + CHART_STEPS) / (2 * CHART_STEPS)) * (right - left);
  const steps = Array.from({ length: 2 * CHART_STEPS + 1 }, (_, i) => position - CHART_STEPS + i);
  const [depth, ticks] = axis(steps);
  const y = (number) => top + depth(number) * (bottom - top);
  const fill = (name, ...box) => ((chart.fillStyle = colour(name)), chart.fillRect(...box));
  const write = (text, align, ...where) => {
    Object.assign(chart, { fillStyle: colour("soft"), textAlign: align, textBaseline: "middle", font: "23px system-ui, sans-serif" });
    chart.fillText(text, ...where);
  };

  for (const [number, label] of ticks) {
    fill("rule", left, y(number) - 1, right - left, 2);
    write(label, "right", left - 12, y(number));
  }
  write("key", "right", left - 12, bottom + 28);
  for (const [offset, label, align] of [[-CHART_STEPS, "2 s before", "left"], [0, "now", "center"], [CHART_STEPS, "2 s after", "right"]]) {
    write(label, align, x(position + offset), bottom + 66);
  }
  const width = x(1) - x(0);
  for (const step of steps) {
    const [part, i] = at(step);
    if (part?.action[i]) fill(facts.actions[part.action[i]], x(step), bottom + 18, width + 1, 18);
    if (part?.acted[i] && part.otherActions && part.otherActions[i] !== part.action[i]) fill("other", x(step), bottom + 39, width + 1, 7);
  }
  fill("text", x(position) - 1, top, 2, bottom + 30);

  for (const [field, dashes] of ticks.length ? [["numbers", []], ["otherNumbers", [4, 8]]] : []) {
    facts.actions.forEach((name, action) => {
      chart.beginPath();
      let game = null;
      for (const step of steps) {
        const [part, i] = at(step);
        if (part?.[field]) chart[part.game[i] === game ? "lineTo" : "moveTo"](x(step), y(part[field][i][action]));
        game = part?.game[i];
      }
      Object.assign(chart, { strokeStyle: colour(name), lineWidth: dashes.length ? 3 : 4, lineJoin: "round" });
      chart.setLineDash(dashes);
      chart.stroke();
    });
  }
}

function draw() {
  $("seek").value = position;
  $("seek").setAttribute("aria-valuetext", clock(position));
  $("clock").textContent = `${clock(position)} / ${clock(last)}`;
  $("play").textContent = playing ? "Pause" : "Play";
  const error = parts.get(partOf(position))?.error;
  Object.assign($("problem"), { hidden: !error, textContent: error?.message });
  const [part, i] = at(position);
  if (!part) return;

  $("status").textContent = `Game ${part.game[i] + 1} · score ${part.score[i].toLocaleString("en")}${part.crashed[i] ? " · crashed" : ""}`;
  const timing = [`step ${position}`];
  if (header.setup.display) {
    timing.push(`from the ${part.from_screen[i] ? "screen" : "canvas"}`);
    if (part.acted[i] && !header.human) timing.push(`reaction ${part.reaction_ms[i].toFixed(1)} ms`);
    if (part.late_ms[i] > 5) timing.push(`${part.late_ms[i].toFixed(0)} ms late`);
  }
  $("timing").textContent = timing.join(" · ");
  [...$("keys").children].forEach((key, action) => {
    key.classList.toggle("held", part.acted[i] && action === part.action[i]);
    key.lastChild.textContent = written(part.numbers[i][action]);
  });
  if (facts.other) {
    const choice = part.otherActions[i];
    const verdict = choice === part.action[i] || !part.acted[i] ? "agrees" : `would ${choice ? facts.actions[choice] : "do nothing"}`;
    $("otherwise").textContent = `${part.otherNumbers ? "Dotted" : "Compared with"}: ${facts.other}, which ${verdict} here.`;
  }
  drawPictures(part, i);
  drawChart();
  document.body.dataset.shown = position;
}

// ---- Controls

function go(step) {
  position = Math.max(first, Math.min(last, step));
  draw();
  loadNearby();
}

function stopAt(step) {
  playing = false;
  if (step !== undefined) go(step);
  else draw();
}

let owedSteps = 0;
let lastTick = null;
function tick(now) {
  // Playback waits for a part instead of skipping it.
  if (playing && lastTick !== null && parts.has(partOf(position))) {
    owedSteps += (Math.min(now - lastTick, 250) * $("speed").value) / stepMs;
    const steps = Math.floor(owedSteps);
    owedSteps -= steps;
    playing = position + steps < last;
    if (steps || !playing) go(position + steps);
  }
  lastTick = now;
  requestAnimationFrame(tick);
}

function toggle() {
  playing = !playing;
  go(playing && position === last ? first : position);
}

function changeSpeed(by) {
  $("speed").selectedIndex = Math.max(0, Math.min($("speed").length - 1, $("speed").selectedIndex + by));
}

const markSteps = facts.marks.map((mark) => mark.step);
const KEYS = {
  " ": toggle,
  arrowleft: (event) => stopAt(position - (event.shiftKey ? perSecond : 1)),
  arrowright: (event) => stopAt(position + (event.shiftKey ? perSecond : 1)),
  home: () => stopAt(first),
  end: () => stopAt(last),
  n: () => stopAt(markSteps.find((step) => step > position)),
  p: () => stopAt(markSteps.findLast((step) => step < position)),
  d: () => stopAt(facts.differing.find((step) => step > position)),
  m: () => $("glow").click(),
  "+": () => changeSpeed(1),
  "=": () => changeSpeed(1),
  "-": () => changeSpeed(-1),
};
addEventListener("keydown", (event) => {
  const act = KEYS[event.key.toLowerCase()];
  const forControl = event.key === " " && event.target.matches("select, [type=checkbox]");
  if (!act || forControl || event.ctrlKey || event.metaKey || event.altKey) return;
  event.preventDefault();
  act(event);
});
$("play").onclick = toggle;
$("back").onclick = () => stopAt(position - 1);
$("forward").onclick = () => stopAt(position + 1);
$("seek").oninput = () => go(Number($("seek").value));
$("glow").onchange = draw;

// ---- What never changes

function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

const share = (step) => (step - first) / Math.max(last - first, 1);
function drawDifferences() {
  const strip = cleared("differences");
  strip.fillStyle = colour("other");
  for (const step of facts.differing) strip.fillRect(share(step) * 1198, 0, 2, 1);
}

const { setup } = header;
const best = facts.games.reduce((most, game) => Math.max(most, game.score), 0);
document.title = `${facts.name} · dinobot replay`;
$("name").textContent = facts.name;
$("about").textContent = [
  header.human ? `A person plays, judged by ${header.model}` : `${header.model} plays`,
  `${setup.browser} at ${setup.rate_hz} Hz`,
  setup.screen && `${setup.screen} at ${Math.round(100 * setup.scale)}%`,
  `${facts.games.length} game${facts.games.length === 1 ? "" : "s"}, best ${best.toLocaleString("en")}`,
].filter(Boolean).join(" · ");
const [heading, remark] = {
  chances: ["Keys, and the chance of crashing soon", "The bot does nothing unless a key looks clearly safer."],
  values: ["Keys, and their values", "A value is the discounted sum of rewards that the network expects after that key."],
  none: ["Keys", "A function gives actions, and no values."],
}[facts.values];
$("chart-heading").textContent = $("chart").ariaLabel = heading;
$("otherwise").textContent = header.human && facts.values !== "none" ? "The numbers are those of the model, had it taken over." : remark;
if (facts.values === "none") $("chart").height = 100;
if (view.history === 1) $("frames").textContent = view.area ? "The whole picture." : "One cell for each number; a larger one is stronger.";
for (const part of document.querySelectorAll(".of-heat")) part.hidden = !facts.hasHeat;
$("close-calls").hidden = !isRisk;
$("glow").parentNode.hidden = !(facts.hasHeat && view.area);
$("differing").textContent = `▮ ${facts.differing.length.toLocaleString("en")} steps differ`;
$("differing").hidden = $("difference-key").hidden = !facts.other;
Object.assign($("seek"), { min: first, max: last });
for (const id of ["seen", "heat"]) {
  Object.assign($(id), { width: view.columns, height: view.rows });
  $(id).style.aspectRatio = view.aspect;
}
facts.actions.forEach((name, action) => {
  const key = element("div", { className: "key" }, element("b", {}, ["", "↑ ", "↓ "][action] + name), element("span", {}));
  key.style.setProperty("--colour", `var(--${name})`);
  $("keys").append(key);
});
for (const { step, kind, score } of facts.marks) {
  const title = `${kind} at ${clock(step)}, score ${score}`;
  const mark = element("button", { className: `mark ${kind === "crash" ? "crash" : "close"}`, title, ariaLabel: title, tabIndex: -1 });
  mark.style.left = `${100 * share(step)}%`;
  mark.onclick = () => stopAt(step);
  $("marks").append(mark);
}
matchMedia("(prefers-color-scheme: dark)").onchange = () => (drawDifferences(), draw());
drawDifferences();
go(first);
requestAnimationFrame(tick);

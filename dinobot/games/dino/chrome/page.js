// All that dinobot knows of Chrome's Dino page. It only reads: the canvas's place and pixels, the score, the
// status, and the game's own keys. Evaluates to "ready", "loading", "disabled" or "unknown".
(() => {
  if (document.readyState !== "complete") return "loading";
  if (typeof Runner === "undefined") return "unknown";
  let game;
  try {
    game = Runner.getInstance ? Runner.getInstance() : Runner.instance_;
  } catch {
    return "unknown";
  }
  if (game?.isDisabled || document.querySelector(".snackbar")) return "disabled";
  if (!game?.canvas || typeof game.distanceRan !== "number" || typeof game.crashed !== "boolean") return "unknown";

  const [WIDTH, HEIGHT] = [600, 150];
  const TOOLBAR_HEIGHT = 90; // a guess, which the captured pixels correct
  const copy = new OffscreenCanvas(WIDTH, HEIGHT).getContext("2d", { willReadFrequently: true });
  const runs = new Uint32Array(WIDTH * HEIGHT);
  copy.imageSmoothingEnabled = false;

  // The canvas on white, in grey, as base64 of runs: length * 256 + shade. Only undrawn pixels are 255.
  function pixels() {
    copy.clearRect(0, 0, WIDTH, HEIGHT);
    copy.drawImage(game.canvas, 0, 0, WIDTH, HEIGHT);
    const rgba = new Uint32Array(copy.getImageData(0, 0, WIDTH, HEIGHT).data.buffer);
    let count = 0;
    for (let start = 0, end = 0; start < rgba.length; start = end) {
      while (end < rgba.length && rgba[end] === rgba[start]) end++;
      const alpha = rgba[start] >>> 24;
      const shade = 255 - Math.round((alpha * (255 - ((rgba[start] >>> 8) & 255))) / 255);
      runs[count++] = (end - start) * 256 + (alpha ? Math.min(shade, 254) : 255);
    }
    const bytes = new Uint8Array(runs.buffer, 0, count * 4);
    let text = "";
    for (let at = 0; at < bytes.length; at += 8192) text += String.fromCharCode.apply(null, bytes.subarray(at, at + 8192));
    return btoa(text);
  }

  const KEYS = { 32: "jump", 38: "jump", 40: "duck" };
  const held = new Set();
  let tapped = null;
  addEventListener("keydown", ({ keyCode }) => KEYS[keyCode] && held.add((tapped = keyCode)), true);
  addEventListener("keyup", ({ keyCode }) => held.delete(keyCode), true);
  addEventListener("blur", () => held.clear());

  function phase() {
    if (game.crashed) return "crashed";
    if (game.paused) return "paused";
    if (!game.playing) return "waiting";
    return game.activated && !game.playingIntro ? "running" : "intro";
  }

  const flipped = (element) => new DOMMatrix(getComputedStyle(element).transform).a < 0;
  const isOn = (flag) => Boolean(flag === true || (typeof flag === "function" && flag.call(game)));

  window.dinobot = {
    read() {
      const box = game.canvas.getBoundingClientRect();
      const key = KEYS[tapped ?? [...held].pop()] ?? "nothing";
      tapped = null;
      return JSON.stringify({
        phase: phase(),
        score: Math.round(game.distanceRan * 0.025),
        width: game.dimensions.width ?? game.dimensions.WIDTH,
        eased: [game.hasAudioCues, game.hasSlowdown, Runner.audioCues, Runner.slowDown].some(isOn),
        key,
        layout: {
          left: screenX + box.left,
          top: screenY + TOOLBAR_HEIGHT + box.top,
          width: box.width,
          ratio: devicePixelRatio,
          mirrored: flipped(game.canvas) !== flipped(game.canvas.parentElement),
          screen_width: screen.width,
          screen_height: screen.height,
        },
        pixels: pixels(),
      });
    },

    async frameRate(frames) {
      const next = () => new Promise((done) => (requestAnimationFrame(done), setTimeout(() => done(performance.now()), 100)));
      const times = [];
      while (times.length <= frames) times.push(await next());
      const gaps = times.slice(1).map((time, index) => time - times[index]);
      return 1000 / gaps.sort((a, b) => a - b)[frames >> 1];
    },
  };
  return "ready";
})();

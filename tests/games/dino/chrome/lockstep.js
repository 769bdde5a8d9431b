// Loaded before the page: the game's clock and frames move only when a test says so.
(() => {
  let now = 1000;
  let waiting = new Map();
  let nextId = 1;
  performance.now = () => now;
  window.requestAnimationFrame = (callback) => (waiting.set(nextId, callback), nextId++);
  window.cancelAnimationFrame = (id) => waiting.delete(id);

  const EVENTS = { 1: ["keydown", 38], 2: ["keydown", 38, true], 3: ["keyup", 38], 4: ["keydown", 40], 5: ["keyup", 40] };
  const KINDS = ["cactusSmall", "cactusLarge", "pterodactyl"];
  const describe = (o) => [KINDS.indexOf(o.typeConfig.type), o.size, o.xPos, o.yPos, o.width, o.gap, o.speedOffset, o.currentFrame];

  window.lockstep = {
    key(event) {
      const [type, keyCode, repeat] = EVENTS[event];
      document.body.dispatchEvent(new KeyboardEvent(type, { keyCode, repeat, bubbles: true }));
    },

    frame(dt) {
      now += dt;
      const callbacks = [...waiting.values()];
      waiting = new Map();
      callbacks.forEach((callback) => callback(now));
    },

    state() {
      const { tRex, horizon, crashed, distanceRan, currentSpeed, runningTime } = Runner.getInstance();
      return {
        x: tRex.xPos, y: tRex.yPos, ducking: tRex.ducking, airborne: tRex.jumping, dropping: tRex.speedDrop,
        crashed, distance: distanceRan, speed: currentSpeed, running_ms: runningTime,
        obstacles: horizon.obstacles.map(describe),
      };
    },

    // Plays a new game from `speed` through [dt, key events] frames, and returns the state before and after each.
    play(speed, runningMs, frames) {
      const game = Runner.getInstance();
      if (!game.crashed) game.gameOver();
      this.frame(16);
      game.restart();
      this.key(5);
      game.currentSpeed = speed;
      game.runningTime = runningMs;
      const states = [this.state()];
      for (const [dt, events] of frames) {
        events.forEach(this.key);
        this.frame(dt);
        states.push(this.state());
        if (game.crashed) break;
      }
      return states;
    },

    spawn(speed, count) {
      const { horizon } = Runner.getInstance();
      return Array.from({ length: count }, () => (horizon.addNewObstacle(speed), describe(horizon.obstacles.pop())));
    },
  };
})();

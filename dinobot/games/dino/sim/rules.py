"""The rules of Chrome's Dino game, exact to the pixel. y grows downwards."""

import math

import numpy as np

from dinobot.games.dino.sim.keys import DOWN_PRESSED, DOWN_RELEASED, UP_PRESSED, UP_RELEASED, UP_REPEATED
from dinobot.runtime.compiled import Record, chance, integer, lean_jit

WIDTH, HEIGHT = 600, 150
FRAME_MS = 1000 / 60
GROUND_Y = 93
DINO_WIDTH, DINO_HEIGHT = 44, 47
START_SPEED, TOP_SPEED, SPEED_GAIN = 6.0, 13.0, 0.001
CLEAR_MS = 3000.0  # no obstacle comes before this
GAP_SPREAD = 1.5
POINTS_PER_PX = 0.025

SMALL_CACTUS, LARGE_CACTUS, BIRD = 0, 1, 2
KIND_WIDTH = np.array([17, 25, 46])
KIND_HEIGHT = np.array([35, 50, 40])
KIND_GAP = np.array([120, 120, 150])
KIND_Y = np.array([105, 90, 100])

# Hit boxes as x, y, width, height. A cactus has three; the empty ones are padding.
KIND_BOXES = np.array(
    [
        [(0, 7, 5, 27), (4, 0, 6, 34), (10, 4, 7, 14), (0, 0, 0, 0), (0, 0, 0, 0)],
        [(0, 12, 7, 38), (8, 0, 7, 49), (13, 10, 10, 38), (0, 0, 0, 0), (0, 0, 0, 0)],
        [(15, 15, 16, 5), (18, 21, 24, 6), (2, 14, 4, 3), (6, 10, 4, 7), (10, 8, 6, 9)],
    ]
)
DINO_BOXES = np.array(
    [(22, 0, 17, 16), (1, 18, 30, 9), (10, 35, 14, 8), (1, 24, 29, 5), (5, 30, 21, 4), (9, 34, 15, 4)]
)
DUCKING_BOX = (1, 18, 55, 25)

MAX_OBSTACLES = 6
OBSTACLE = np.dtype(
    [
        ("kind", "i4"),
        ("group", "i4"),
        ("x", "i4"),
        ("y", "i4"),
        ("width", "i4"),
        ("gap_px", "i4"),
        ("speed_offset", "f8"),
        ("flap_ms", "f8"),
        ("wings_up", "?"),
    ],
    align=True,
)
GAME = np.dtype(
    [
        ("random", "u8"),
        ("running_ms", "f8"),
        ("distance", "f8"),
        ("speed", "f8"),
        ("gap_spread", "f8"),  # the widest gap, as a multiple of the narrowest
        ("velocity", "f8"),
        ("pose_ms", "f8"),  # Chrome paces a jump by the frame time of the dino's current animation
        ("x", "i4"),
        ("y", "i4"),
        ("obstacle_count", "i4"),
        ("last_kind", "i4"),
        ("kind_run", "i4"),
        ("airborne", "?"),
        ("dropping", "?"),
        ("ducking", "?"),
        ("high_enough", "?"),
        ("crashed", "?"),
    ],
    align=True,
)
JUMP_POSE_MS, RUN_POSE_MS, DUCK_POSE_MS = FRAME_MS, 1000 / 12, 125.0


@lean_jit
def js_round(value: float) -> int:
    """Round as JavaScript does, with halves going up."""
    return math.floor(value + 0.5)


@lean_jit
def score(game: Record) -> int:
    return js_round(game.distance * POINTS_PER_PX)


@lean_jit
def start(game: Record, dino_x: int) -> None:
    """Begin a game, with the dino standing at this x."""
    game.running_ms = game.distance = 0.0
    game.speed, game.gap_spread = START_SPEED, GAP_SPREAD
    game.x = dino_x
    game.obstacle_count = game.last_kind = game.kind_run = 0
    game.crashed = game.high_enough = False
    _stand(game)


@lean_jit
def press(game: Record, event: int) -> None:
    """Apply one key event."""
    if event in (UP_PRESSED, UP_REPEATED):
        if not game.airborne and not game.ducking:
            game.airborne, game.dropping, game.high_enough = True, False, False
            game.velocity = -10 - game.speed / 10
            game.pose_ms = JUMP_POSE_MS
    elif event == UP_RELEASED:
        _cut_jump(game)
    elif event == DOWN_PRESSED:
        if game.airborne:
            game.dropping, game.velocity = True, 1.0
        else:
            _duck(game)
    elif event == DOWN_RELEASED:
        game.dropping = False
        if game.ducking:
            game.ducking, game.pose_ms = False, RUN_POSE_MS


@lean_jit
def update(game: Record, obstacles: np.ndarray, dt_ms: float) -> None:
    """Advance the game by one update, which has no fixed length."""
    if game.airborne:
        _fly(game, dt_ms / game.pose_ms)
    game.running_ms += dt_ms
    if game.running_ms > CLEAR_MS:
        _scroll(game, obstacles, dt_ms)
        if game.obstacle_count and _collides(game, obstacles[0]):
            game.crashed = True
            return
    game.distance += game.speed * dt_ms / FRAME_MS
    if game.speed < TOP_SPEED:
        game.speed += SPEED_GAIN
    if game.dropping and game.y == GROUND_Y:
        game.dropping = False
        _duck(game)


@lean_jit
def _stand(game: Record) -> None:
    game.y, game.velocity, game.pose_ms = GROUND_Y, 0.0, RUN_POSE_MS
    game.airborne = game.dropping = game.ducking = False


@lean_jit
def _duck(game: Record) -> None:
    game.ducking, game.pose_ms = True, DUCK_POSE_MS


@lean_jit
def _cut_jump(game: Record) -> None:
    """End the rise early, as releasing Up does, once the jump has its least height."""
    if game.high_enough:
        game.velocity = max(game.velocity, -5.0)


@lean_jit
def _fly(game: Record, frames: float) -> None:
    """Move the airborne dino by so many frames, and land it if it has reached the ground."""
    game.y += js_round(game.velocity * (3 if game.dropping else 1) * frames)
    game.velocity += 0.6 * frames
    if game.y < 63 or game.dropping:
        game.high_enough = True
    if game.y < 30 or game.dropping:
        _cut_jump(game)
    if game.y > GROUND_Y:
        was_dropping = game.dropping
        _stand(game)
        if was_dropping:
            _duck(game)


@lean_jit
def _scroll(game: Record, obstacles: np.ndarray, dt_ms: float) -> None:
    """Move the obstacles, drop the one that has left the field, and add one when the last has made room."""
    for index in range(game.obstacle_count):
        obstacle = obstacles[index]
        # Chrome floors each frame's movement, so fast screens scroll slower.
        obstacle.x -= math.floor((game.speed + obstacle.speed_offset) * 60 / 1000 * dt_ms)
        obstacle.flap_ms += dt_ms
        if obstacle.kind == BIRD and obstacle.flap_ms >= 1000 / 6:
            obstacle.flap_ms, obstacle.wings_up = 0.0, not obstacle.wings_up
    if game.obstacle_count and obstacles[0].x + obstacles[0].width <= 0:
        game.obstacle_count -= 1
        for index in range(game.obstacle_count):
            obstacles[index] = obstacles[index + 1]
    last = obstacles[max(game.obstacle_count - 1, 0)]
    if game.obstacle_count == 0 or last.x + last.width + last.gap_px < WIDTH:
        spawn(game, obstacles[game.obstacle_count])
        game.obstacle_count += 1


@lean_jit
def spawn(game: Record, obstacle: Record) -> None:
    """Draw the next obstacle at random."""
    last_allowed = BIRD if game.speed >= 8.5 else LARGE_CACTUS
    kind = integer(game, 0, last_allowed)
    while kind == game.last_kind and game.kind_run == 2:
        kind = integer(game, 0, last_allowed)
    game.kind_run = game.kind_run + 1 if kind == game.last_kind else 1
    game.last_kind = obstacle.kind = kind

    in_groups = kind == SMALL_CACTUS or (kind == LARGE_CACTUS and game.speed >= 7)
    obstacle.group = integer(game, 1, 3) if in_groups else 1
    obstacle.width = KIND_WIDTH[kind] * obstacle.group
    obstacle.x, obstacle.y = WIDTH + KIND_WIDTH[kind], KIND_Y[kind]
    obstacle.speed_offset, obstacle.flap_ms, obstacle.wings_up = 0.0, 0.0, False
    if kind == BIRD:
        obstacle.y -= 25 * integer(game, 0, 2)
        obstacle.speed_offset = 0.8 if chance(game, 0.5) else -0.8
    min_gap = js_round(obstacle.width * game.speed + KIND_GAP[kind] * 0.6)
    obstacle.gap_px = integer(game, min_gap, js_round(min_gap * game.gap_spread))


@lean_jit
def _overlap(a: tuple[int, int, int, int], b: tuple[int, int, int, int]) -> bool:
    """Whether two boxes, each x, y, width and height, overlap."""
    return a[0] < b[0] + b[2] and b[0] < a[0] + a[2] and a[1] < b[1] + b[3] and b[1] < a[1] + a[3]


@lean_jit
def _hit_box(obstacle: Record, index: int) -> tuple[int, int, int, int]:
    """Return one of an obstacle's hit boxes. In a group of cacti the middle box is stretched."""
    kind = obstacle.kind
    x, y, width, height = KIND_BOXES[kind, index]
    if obstacle.group > 1 and index == 1:
        width = obstacle.width - KIND_BOXES[kind, 0, 2] - KIND_BOXES[kind, 2, 2]
    if obstacle.group > 1 and index == 2:
        x = obstacle.width - width
    return obstacle.x + x, obstacle.y + y, width, height


@lean_jit
def _collides(game: Record, obstacle: Record) -> bool:
    """Whether the dino hits this obstacle: first by their outer boxes, and then by their hit boxes."""
    # Chrome insets both figures by 1 px. The shift is the same for both, so only the smaller sizes remain.
    dino = (game.x, game.y, DINO_WIDTH - 2, DINO_HEIGHT - 2)
    if not _overlap(dino, (obstacle.x, obstacle.y, obstacle.width - 2, KIND_HEIGHT[obstacle.kind] - 2)):
        return False
    for index in range(5 if obstacle.kind == BIRD else 3):
        box = _hit_box(obstacle, index)
        for part in range(1 if game.ducking else len(DINO_BOXES)):
            x, y, width, height = DINO_BOXES[part]
            if game.ducking:
                x, y, width, height = DUCKING_BOX
            if _overlap((game.x + x, game.y + y, width, height), box):
                return True
    return False

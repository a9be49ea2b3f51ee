"""Single arms lifted from cut-outs, and placed so that they enter a frame from its edge."""

import dataclasses

import cv2
import numpy as np

from deeplab_egoarm.synthesis.textures import Random, log_uniform

_MIN_AREA = 0.006  # of the frame; smaller pieces are fingertips and labelling noise


@dataclasses.dataclass(frozen=True)
class Arm:
    """An arm in a picture. Points are (x, y)."""

    colour: np.ndarray  # H×W×3
    alpha: np.ndarray  # H×W
    tip: np.ndarray  # the point farthest from where the arm enters
    cut: np.ndarray  # N×2 points where the frame's edge cuts it
    radius: float  # half its greatest width

    @property
    def axis(self) -> np.ndarray:
        """The unit vector from the tip towards the shoulder."""
        offset = self.cut.mean(axis=0) - self.tip
        return offset / max(float(np.hypot(*offset)), 1e-6)

    @property
    def length(self) -> float:
        return float(np.hypot(*(self.cut.mean(axis=0) - self.tip)))

    def distance_from_tip(self) -> np.ndarray:
        """Return how far each pixel lies along the arm, in radii."""
        height, width = self.alpha.shape
        x, y = (self.axis / self.radius).astype(np.float32)
        columns = (np.arange(width, dtype=np.float32) - np.float32(self.tip[0])) * x
        rows = (np.arange(height, dtype=np.float32) - np.float32(self.tip[1])) * y
        return rows[:, None] + columns

    def hand_colour(self) -> np.ndarray:
        """Return the mean RGB of the hand end, which is skin even when the arm has a sleeve."""
        hand = np.zeros_like(self.alpha)
        cv2.circle(hand, self.tip.astype(int).tolist(), int(2.5 * self.radius) + 2, (255,), -1)
        return np.array(cv2.mean(self.colour, hand & self.alpha & 128)[:3]) + 4


def find_arms(colour: np.ndarray, alpha: np.ndarray) -> list[Arm]:
    """Return each sizeable piece of `alpha` that touches the frame's edge, as an arm."""
    count, pieces, stats, _ = cv2.connectedComponentsWithStats(alpha >> 7)
    height, width = alpha.shape
    arms = []
    for index in range(1, count):
        if stats[index, cv2.CC_STAT_AREA] < _MIN_AREA * alpha.size:
            continue
        piece = (pieces == index).view(np.uint8)
        contours, _ = cv2.findContours(piece, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_NONE)
        outline = contours[0][:, 0].astype(float)
        margin = np.minimum(outline, [width - 1, height - 1] - outline).min(axis=1)
        cut = outline[margin <= 2]
        if len(cut) < 4:
            continue
        tip = outline[np.hypot(*(outline - cut.mean(axis=0)).T).argmax()]
        radius = min(float(cv2.distanceTransform(piece, cv2.DIST_L2, 3).max()), height / 3)
        own = cv2.copyTo(alpha, cv2.dilate(piece, np.ones((5, 5), np.uint8)))
        arms.append(Arm(colour, own, tip, cut[:: max(1, len(cut) // 24)], radius))
    return arms


def place(random: Random, arm: Arm, shape: tuple[int, ...], degrees: float, radius: float) -> Arm:
    """Return `arm` in a frame of `shape`, pointing `degrees` clockwise from up, cut by the edge.

    An arm that is too short to reach the edge is either moved there or drawn out from its cut.
    """
    size = np.array(shape[1::-1], float)
    towards_shoulder, linear = _turn(random, arm, degrees, radius)
    tip = size * random.uniform((0.15, 0.2), (0.85, 0.88))
    cut = (arm.cut - arm.tip) @ linear.T + tip
    # How far each point of the cut must travel towards the shoulder to leave the frame.
    exits = np.where(towards_shoulder > 0, size + 1, -2)
    with np.errstate(all="ignore"):
        gap = max(0, float(((exits - cut) / towards_shoulder).min(axis=1).max()))
    narrow_cut = np.ptp(arm.cut, axis=0).min() <= 2 and np.ptp(arm.cut) > 0
    normal = np.argmin(np.ptp(arm.cut, axis=0))
    can_extend = narrow_cut and abs(arm.axis[normal]) > 0.93 and arm.length > 3.5 * arm.radius
    shift = gap * (random.random() if can_extend else 1)
    tip, cut = tip + shift * towards_shoulder, cut + gap * towards_shoulder
    matrix = np.column_stack([linear, tip - linear @ arm.tip])
    colour, alpha = (
        cv2.warpAffine(layer, matrix, shape[1::-1], borderMode=cv2.BORDER_REPLICATE)
        for layer in (arm.colour, arm.alpha)
    )
    return Arm(colour, alpha, tip, cut, min(radius, 4 * arm.radius))


def attach(
    random: Random,
    arm: Arm,
    shape: tuple[int, ...],
    degrees: float,
    radius: float,
    elbow: np.ndarray,
) -> Arm:
    """Return `arm` in a frame of `shape`, starting at `elbow` and not at the frame's edge."""
    _, linear = _turn(random, arm, degrees, radius)
    shift = elbow - linear @ arm.cut.mean(axis=0)
    colour, alpha = (
        cv2.warpAffine(layer, np.column_stack([linear, shift]), shape[1::-1], borderMode=border)
        for layer, border in ((arm.colour, cv2.BORDER_REPLICATE), (arm.alpha, cv2.BORDER_CONSTANT))
    )
    tip, cut = linear @ arm.tip + shift, arm.cut @ linear.T + shift
    return Arm(colour, alpha, tip, cut, min(radius, 4 * arm.radius))


def _turn(random: Random, arm: Arm, degrees: float, radius: float) -> tuple[np.ndarray, np.ndarray]:
    """Return the arm's new axis, and the matrix that turns, scales and perhaps mirrors it."""
    axis = np.array([-np.sin(np.radians(degrees)), np.cos(np.radians(degrees))])
    (a, b), (c, d) = arm.axis, axis
    across = random.choice([-1, 1]) * log_uniform(random, 0.85, 1.18)
    linear = np.array([[c, -d * across], [d, c * across]]) @ np.array([[a, b], [-b, a]])
    return axis, linear * min(radius / arm.radius, 4)

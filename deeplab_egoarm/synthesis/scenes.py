"""Training pictures made on demand: real frames restyled, and arms composited over other scenes."""

import dataclasses
import functools

import cv2
import numpy as np

from deeplab_egoarm.media import masks
from deeplab_egoarm.synthesis import arms, bystanders, camera, clutter, stock, textures, wardrobe
from deeplab_egoarm.synthesis.canvas import Canvas
from deeplab_egoarm.synthesis.textures import Random, log_uniform

Pair = tuple[np.ndarray, np.ndarray]


@dataclasses.dataclass(frozen=True)
class Scenes:
    """Draws (picture, mask) pairs of `shape`. Any stock but one of the first two may be empty."""

    shape: tuple[int, int]
    frames: stock.Stock[Pair]
    cutouts: stock.Stock[list[arms.Arm]]
    backgrounds: stock.Stock[np.ndarray]
    bystanders: stock.Stock[Pair]
    composite_share: float

    def draw(self, random: Random) -> Pair:
        composite = self.cutouts and (not self.frames or random.random() < self.composite_share)
        canvas = self._composite(random) if composite else self._restyled_frame(random)
        return camera.develop(random, canvas.image), canvas.mask

    def _frame(self, random: Random) -> Canvas:
        image, mask = self.frames.draw(random)
        zoom, centre = log_uniform(random, 0.85, 1.35), None
        if random.random() < 0.3:  # a narrow lens, or a hand close to the face
            zoom = log_uniform(random, 1.35, 3)
            rows, columns = np.nonzero(mask[::8, ::8] == masks.ARM)
            if len(rows):
                pick = random.integers(len(rows))
                centre = np.array([columns[pick], rows[pick]]) * 8 / mask.shape[::-1] - [
                    0,
                    0.15 / zoom,
                ]
        matrix = camera.view(random, image.shape, self.shape, zoom, centre)
        return Canvas(camera.warp(image, matrix, self.shape), camera.warp(mask, matrix, self.shape))

    def _restyled_frame(self, random: Random) -> Canvas:
        canvas = self._frame(random)
        if random.random() < 0.6:
            light = wardrobe.scene_light(random, canvas.image)
            alpha = cv2.GaussianBlur(cv2.inRange(canvas.mask, 1, 1), (3, 3), 0)
            tone = wardrobe.skin_tone(random) * light if random.random() < 0.7 else None
            for arm in arms.find_arms(canvas.image, alpha):
                arm = arm if tone is None else wardrobe.with_skin(random, arm, tone)
                arm = wardrobe.dressed(random, arm, light, sleeve=0.45)
                canvas.paste(arm.colour, arm.alpha, masks.ARM)
        if self.cutouts and (kind := random.random()) < 0.35:
            own = Canvas(canvas.image, canvas.mask.copy())
            if kind < 0.2:
                self._add_other_person(random, canvas)
            else:
                clutter.add_false_sleeve(random, canvas, self._background)
            for new, old in ((canvas.image, own.image), (canvas.mask, own.mask)):
                cv2.copyTo(old, own.mask, new)  # the wearer's arms are nearer
        return canvas

    def _background(self, random: Random, max_zoom: float = 2.5) -> np.ndarray:
        if not self.backgrounds:
            return textures.fabric(random, self.shape)
        picture = self.backgrounds.draw(random)
        matrix = camera.view(random, picture.shape, self.shape, log_uniform(random, 1, max_zoom))
        return camera.warp(picture, matrix, self.shape)

    def _composite(self, random: Random) -> Canvas:
        real = self.frames and (not self.backgrounds or random.random() < 0.2)
        empty = np.zeros(self.shape, np.uint8)
        canvas = self._frame(random) if real else Canvas(self._background(random), empty)
        add_object = functools.partial(clutter.add_object, random, canvas, self._background)
        if not real:
            if random.random() < 0.3:  # a table or a floor
                add_object((random.random(), random.uniform(0.9, 1.2)), 0.7)
            for _ in range(random.integers(3)):
                add_object(random.random(2), log_uniform(random, 0.06, 0.3))
            if random.random() < 0.3:  # a leg, a plank or a table's edge: long, but with no hand
                place = (random.random(), random.uniform(0.6, 1.1))
                add_object(place, random.uniform(0.3, 0.5), slenderness=0.3)
            if random.random() < 0.25:
                clutter.add_false_sleeve(random, canvas, self._background)
            if random.random() < 0.4:
                self._add_other_person(random, canvas)
        light = wardrobe.scene_light(random, canvas.image)
        tone = wardrobe.skin_tone(random) * light
        radius = min(self.shape) * log_uniform(random, 0.045, 0.24)
        count = 1 if (canvas.mask == masks.ARM).any() else random.choice(3, p=(0.12, 0.43, 0.45))
        for side in random.permutation([-1, 1])[:count]:
            degrees = np.clip(side * random.normal(28, 30), -100, 100)
            arm = self._arm(random, degrees, radius * log_uniform(random, 0.8, 1.25), tone, light)
            if random.random() < 0.5:
                clutter.add_shadow(random, canvas, arm)
            grip = (arm.tip + random.normal(0, 0.5 * arm.radius, 2)) / self.shape[::-1]
            hold, size = random.random(), arm.radius / min(self.shape)
            if hold < 0.3:  # something held under the fingers
                add_object(grip, size * log_uniform(random, 0.8, 2))
            canvas.paste(arm.colour, arm.alpha, masks.ARM)
            if hold > 0.8:  # or over them
                add_object(grip, 1.3 * size)
        return canvas

    def _arm(
        self, random: Random, degrees: float, radius: float, tone: np.ndarray, light: np.ndarray
    ) -> arms.Arm:
        arm = arms.place(random, stock.draw_arm(self.cutouts, random), self.shape, degrees, radius)
        match = 1 if random.random() < 0.6 else random.uniform(0, 0.7)
        arm = wardrobe.with_skin(random, arm, tone**match * arm.hand_colour() ** (1 - match))
        return wardrobe.dressed(random, arm, light, sleeve=0.4)

    def _add_other_person(self, random: Random, canvas: Canvas) -> None:
        """Paste someone who faces the wearer: standing, seated, or only arms that reach in."""
        light, kind = wardrobe.scene_light(random, canvas.image), random.random()
        if self.bystanders and kind < 0.4:
            bystanders.add_photographed(random, canvas, self.bystanders.draw(random), light)
        if kind > 0.5:
            draw_arm = functools.partial(stock.draw_arm, self.cutouts, random)
            bystanders.add_opposite(random, canvas, draw_arm, light)
        elif kind > 0.25:
            tone = wardrobe.skin_tone(random) * light
            radius = min(self.shape) * log_uniform(random, 0.035, 0.11)
            for side in random.permutation([-1, 1])[: random.integers(1, 3)]:
                degrees = 180 + side * random.uniform(0, 38)
                arm = self._arm(random, degrees, radius, tone, light)
                canvas.paste(arm.colour, arm.alpha, masks.BACKGROUND)

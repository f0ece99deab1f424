"""So many in a row, with moves in no useful order. Its proofs are narrow, and hard to find."""


class InARow:
    max_value = 1
    loops = False

    def __init__(self, size=5, length=3):
        self.size = size
        self.lines = [
            [(r + i * dr) * size + c + i * dc for i in range(length)]
            for r in range(size)
            for c in range(size)
            for dr, dc in ((0, 1), (1, 0), (1, 1), (1, -1))
            if 0 <= r + (length - 1) * dr < size and 0 <= c + (length - 1) * dc < size
        ]
        self.masks = [sum(1 << cell for cell in line) for line in self.lines]

    def start(self):
        return 0, 0

    def moves(self, position):
        taken = position[0] | position[1]
        return [cell for cell in range(self.size**2) if not taken >> cell & 1]

    def play(self, position, cell):
        return position[1], position[0] | 1 << cell

    def value(self, position):
        if any(position[1] & mask == mask for mask in self.masks):
            return -1
        return None if (position[0] | position[1]).bit_count() < self.size**2 else 0

"""Chess as a plain class on python-chess, for checking certificates of the game `chess`.

There is no fifty-move rule, and repetition is endless play. A position is a FEN without its clocks,
which has an en passant square wherever a pawn stands ready to capture.
"""

import chess


class Chess:
    max_value = 1

    def start(self):
        return chess.Board().epd()

    def moves(self, position):
        return list(chess.Board(position).legal_moves)

    def play(self, position, move):
        board = chess.Board(position)
        board.push(move)
        return board.epd(en_passant="xfen")

    def value(self, position):
        board = chess.Board(position)
        if board.is_checkmate():
            return -1
        return 0 if board.is_stalemate() or board.is_insufficient_material() else None

from dataclasses import replace

import pytest

from negastore.errors import InputError
from negastore.games.life_and_death.openings import assumptions
from tests.games.life_and_death.diagrams import TURNS, rules, sgf, turned_name

CLOSED = "...ox oooox xxxxx"
OPEN_EDGE = "...... oooox. xxxxx."
GAPS = "......... ..oooo.x. .xxxx.x.. ....x.x.."
TWO = "...ox........xo.... oooox........xooooo xxxxx........xxxxxx"


def framed(text, **options):
    frame = rules(text, **options).game.frame
    room = frame.board.empty(frame.region)
    return frame.defender, set(frame.board.names(frame.target)), set(frame.board.names(room))


def names(text):
    return set(text.split())


def test_a_closed_shape_is_its_own_region():
    assert framed(sgf(CLOSED)) == ("W", names("A18 B18 C18 D18 D19"), names("A19 B19 C19"))


def test_an_open_first_line_is_followed_to_under_the_wall():
    assert framed(sgf(OPEN_EDGE))[2] == names("A19 B19 C19 D19 E19")


def test_small_gaps_in_the_wall_do_not_let_the_fight_out():
    room = framed(sgf(GAPS))[2]
    assert names("F17 G18 B18 B19 G19") <= room
    assert not room & names("F15 K19 A15")


def test_a_frame_that_has_had_no_trials_rests_on_all_its_openings():
    assert "playing at F19 or beyond" in rules(sgf(OPEN_EDGE)).notes[0]
    assert not rules(sgf(CLOSED)).notes


def test_no_trial_settles_a_gap_towards_the_centre():
    tried = replace(rules(sgf(GAPS)).game.frame, unsettled=frozenset())
    assert assumptions(tried) == ("White cannot run away where the wall is open at F17.",)


def test_a_single_way_out_is_part_of_the_problem():
    defender, _, room = framed(sgf("....... .oo.o.. ooxxox. xxxxxx."))
    assert (defender, names("F18 G18 H18") <= room) == ("W", True)


def test_a_lone_friend_beyond_a_gap_can_be_joined():
    game = rules(sgf("..o..o.. .xo..ox. .xo..ox. .xxx.xx. ....o...", "W"))
    assert game.game.frame.defender == "W"
    assert "E15 count as alive" in game.notes[0]


def test_an_open_second_line_leaves_room_for_two_pushes():
    assert names("F18 G18 G19 H19") <= framed(sgf("......... .oooo.... xxxxxxxxx"))[2]


def test_a_wall_stone_with_one_outer_liberty_can_be_captured():
    assert "F19" in framed(sgf("...ox. oooo.x xxxxxx"))[2]


def test_stones_inside_do_not_become_the_defender():
    assert framed(sgf(".xxx.ox oooooox xxxxxxx"))[0] == "W"


def test_on_a_small_board_the_side_with_less_room_defends():
    text = sgf("..ox. ..ox. ooox. xxxx.").replace("SZ[19]", "SZ[5]")
    assert framed(text)[0] == "W"


@pytest.mark.parametrize("turn", TURNS)
@pytest.mark.parametrize("diagram", [OPEN_EDGE, GAPS])
def test_framing_does_not_depend_on_corner_or_colour(diagram, turn):
    _, *sets = framed(sgf(diagram))
    expected = [{turned_name(name, turn) for name in points} for points in sets]
    assert framed(sgf(diagram, turn=turn, swap=True)) == ("B", *expected)


def test_a_target_or_a_cross_narrows_the_stake_to_one_chain():
    split = "..o.ox oo.oox xxxxxx"
    assert len(framed(sgf(split))[1]) == 6
    assert framed(sgf(split), target="a18")[1] == names("A18 B18")
    assert framed(sgf(split, extra="MA[ab]"))[1] == names("A18 B18")


def test_two_problems_on_one_board_need_a_target_or_a_region():
    with pytest.raises(InputError, match=r"2 groups.*A18.*--target"):
        rules(sgf(TWO))
    assert framed(sgf(TWO), target="A18") == framed(sgf(CLOSED))
    assert framed(sgf(TWO), region="A17-E19") == framed(sgf(CLOSED))


@pytest.mark.parametrize("region", ["A18-D19", "E17-A19", "A12-J19", "A19-C19+A18-D18+D19"])
def test_a_region_may_be_drawn_tightly_or_generously(region):
    assert framed(sgf(CLOSED), region=region) == framed(sgf(CLOSED))


def test_a_region_confines_an_open_fight():
    loose = sgf("..... ooo.. ..... xx...")
    with pytest.raises(InputError, match="--region"):
        rules(loose)
    assert len(framed(loose, region="A16-E19", target="A18")[2]) == 15


@pytest.mark.parametrize(
    ("diagram", "options", "cause"),
    [
        ("... .o. ..x", {}, "B18, is not enclosed: it can run out at B16"),
        ("x.o", {}, "No group in it is enclosed"),
        ("...ox oooox xx.o. ...o.", {}, "enclosed"),
        ("...ox oooox xx.o. ...o.", {"target": "A18"}, "A18, is not enclosed"),
        ("....x.. .ooox.. .o.o... .ooo... xxxx... ......x", {}, "enclosed"),
        ("........ .xoooxo. .xxxxxo. oooooxxo ......o.", {"target": "C18"}, "enclosed|race"),
        (CLOSED, {"region": "A18-C19", "target": "A18"}, "D18 touches the fight"),
        (CLOSED, {"region": "A18-D19", "target": "A17"}, "outside --region"),
        (CLOSED, {"region": "K1-T5"}, "--target"),
        ("ooo ... x..", {"region": "A1-S19", "target": "A19"}, "region"),
    ],
)
def test_what_cannot_be_framed_is_refused_with_the_cause(diagram, options, cause):
    with pytest.raises(InputError, match=cause):
        rules(sgf(diagram), **options)

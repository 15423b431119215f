def lines(*each):
    return "".join(f"{line}\n" for line in each)


def checks(*each):
    return lines(*(f"; CHECK{line}" for line in each))


def test_a_check_that_matches_too_far_down_is_the_one_edited(mend):
    old = checks(": load i32, ptr", ": call @first", ": load i32, ptr", ": call @second")
    outcome = mend(old, lines("load fast i32, ptr", "call @first", "load i32, ptr", "call @second"))
    assert outcome.checks == old.replace("load i32", "load fast i32", 1)


def test_a_label_is_mended_and_so_is_its_block(mend):
    old = checks("-LABEL: define cc1 void @f(", ": add i32", "-LABEL: @g(", ": add i32")
    outcome = mend(old, lines("define cc2 void @f(", "add nsw i32", "define @g(", "add i32"))
    assert outcome.checks == old.replace("cc1", "cc2").replace("add i32", "add nsw i32", 1)


def test_a_chain_gains_lines_in_its_own_style(mend):
    old = checks(":      ld [[X:%r[0-9]+]], [p]", "-NEXT:   st [q], [[X]]")
    outcome = mend(old, lines("ld %r1, [p]", "neg %r2, %r1", "", "st [q], %r1"))
    assert outcome.is_mended
    assert outcome.checks == checks(
        ":      ld [[X:%r[0-9]+]], [p]",
        "-NEXT:   neg %r{{[0-9]+}}, [[X]]",
        "-EMPTY:",
        "-NEXT:   st [q], [[X]]",
    )


def test_a_chain_loses_a_line(mend):
    outcome = mend(checks(": alpha", "-NEXT: beta", "-NEXT: gamma"), lines("alpha", "gamma"))
    assert outcome.is_mended
    assert outcome.checks == checks(": alpha", "-NEXT: gamma")


def test_lines_trade_places_and_the_chain_keeps_its_head(mend):
    old = checks(": alpha {{[0-9]}}", "-NEXT: beta", "-NEXT: gamma")
    outcome = mend(old, lines("beta", "alpha 1", "gamma"))
    assert outcome.is_mended
    assert outcome.checks == checks(": beta", "-NEXT: alpha {{[0-9]}}", "-NEXT: gamma")


def test_a_check_moves_with_the_rest_of_its_line(mend):
    old = checks(": @name = constant", "-SAME: text", ": @info = global")
    outcome = mend(old, lines("@info = global", "@name = constant text"))
    assert outcome.checks == checks(": @info = global", ": @name = constant", "-SAME: text")


def test_lines_are_joined(mend):
    outcome = mend(checks(": call (r),", "-NEXT: callee,", "-NEXT: (p)"), "call (r), callee, (p)\n")
    assert outcome.checks == checks(": call (r), callee, (p)")


def test_a_group_in_any_order(mend):
    old = checks("-DAG: ld.u32 a", "-DAG: ld.u32 b", ": ret")
    outcome = mend(old, lines("ld.b32 b", "ld.b32 a", "ret"))
    assert outcome.checks == old.replace("u32", "b32")


def test_line_offsets_follow_their_lines(mend):
    old = lines("bad", "; CHECK: start", "; CHECK-NEXT: [[@LINE-2]]: error")
    outcome = mend(old, lines("start", "remark", "2: error"))
    assert outcome.is_mended
    assert outcome.checks.endswith("; CHECK-NEXT: remark\n; CHECK-NEXT: [[@LINE-3]]: error\n")


def test_output_never_becomes_a_run_line(mend):
    outcome = mend(checks(": alpha", "-NEXT: beta"), lines("alpha", "RUN: false \\", "beta"))
    assert outcome.is_mended
    assert "RUN:" not in outcome.checks and "\\\n" not in outcome.checks


def test_equal_candidates_are_shown_until_another_test_settles_them(mend):
    old, output = (
        checks(": move wide left, right"),
        lines("move tall left, right", "move thin left, right"),
    )
    doubtful = mend(old, output)
    assert not doubtful.proposal.edits
    assert "1: move tall" in doubtful.proposal.obstacles[0].detail
    assert "2: move thin" in doubtful.proposal.obstacles[0].detail
    elsewhere = mend(checks(": copy wide up, down"), "copy thin up, down\n").proposal.swaps
    assert mend(old, output, known=elsewhere).checks == checks(": move thin left, right")


def test_a_line_with_little_in_common_is_not_taken(mend):
    output = lines("one", "two", ".type copy_v4f32,@function", "three")
    assert not mend(checks(": f32.copysign"), output).is_mended


def test_deleting_a_plain_check_is_risky(mend):
    outcome = mend(checks(": alpha", ": beta", ": gamma"), lines("alpha", "gamma"))
    assert outcome.passes and outcome.flags == {"lost-checks"}


def test_moving_past_a_negative_check_is_risky(mend):
    outcome = mend(checks(": alpha", "-NOT: bad", ": beta"), lines("beta", "alpha"))
    assert not outcome.is_mended


def test_only_the_group_that_raises_a_flag_gets_it(mend):
    old = checks("-LABEL: @f(", ": add i32 %a, 1", ": fence seq_cst", "-NEXT: ret void")
    outcome = mend(old, lines("define void @f(", "add nsw i32 %a, 1", "fence acquire", "ret void"))
    assert [bool(each.flags) for each in outcome.change.hand_written] == [False, True]


def test_a_chain_does_not_absorb_what_is_implicitly_forbidden(mend):
    old, output = checks(": alpha", "-NEXT: beta"), lines("alpha", "call slow", "beta")
    outcome = mend(old, output, options=["--implicit-check-not=call"])
    assert "forbidden" in outcome.errors[0].cause


def test_a_chain_does_not_absorb_what_it_forbids(mend):
    old = checks(": alpha", "-NOT: slow", "-NEXT: beta")
    outcome = mend(old, lines("alpha", "call slow", "beta"))
    assert "forbidden" in outcome.errors[0].cause


def test_a_check_is_not_reworded_over_what_is_forbidden(mend):
    options = ["--implicit-check-not=volatile"]
    outcome = mend(checks(": load i32, ptr %p"), "load volatile i32, ptr %p\n", options=options)
    assert not outcome.is_mended


def test_a_negative_check_follows_a_new_spelling(mend):
    old = checks(": ld.u32 %a", "-NOT: ld.u32", "-NOT: div.u32", ": ret")
    outcome = mend(old, lines("ld.b32 %a", "add.u32", "ret"))
    assert outcome.is_mended
    assert outcome.checks == old.replace("ld.u32", "ld.b32")


def test_a_shared_check_is_split_where_prefixes_allow(mend):
    options = ["--check-prefixes=CHECK,OLD", "--check-prefixes=CHECK,NEW"]
    old = lines("; CHECK: class wide", "; OLD: e", "; NEW: e", "; CHECK: nd")
    outcome = mend(old, "class wide\nend\n", "class narrow\nend\n", options=options)
    assert outcome.is_mended
    assert outcome.checks.startswith("; OLD: class wide\n; NEW: class narrow\n")


def test_run_lines_that_disagree_are_named(mend):
    outcome = mend(checks(": class wide"), "class wide\n", "class narrow\n")
    assert "no longer agree" in outcome.proposal.obstacles[0].cause

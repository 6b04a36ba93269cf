from playwright.sync_api import expect

from tests.support import make

PHONE = {"width": 360, "height": 740}
# The words of a table that are drawn on more than one line.
BROKEN = """() => {
  const broken = [], texts = document.createTreeWalker(document.querySelector("table"), NodeFilter.SHOW_TEXT);
  while (texts.nextNode()) {
    for (const word of texts.currentNode.data.matchAll(/[a-z]+/gi)) {
      const range = new Range();
      range.setStart(texts.currentNode, word.index);
      range.setEnd(texts.currentNode, word.index + word[0].length);
      if (range.getClientRects().length > 1) broken.push(word[0]);
    }
  }
  return broken;
}"""


def test_on_a_phone_a_wide_table_scrolls_by_keyboard_and_breaks_no_word(visit, admin, panel):
    phone = visit(admin, viewport=PHONE).go("/people/")
    phone.sees_whole_width()
    assert phone.page.evaluate(BROKEN) == []
    frame = phone.page.get_by_role("group", name="Table: Email")
    frame.press("ArrowRight")
    expect(frame).not_to_have_js_property("scrollLeft", 0)
    phone.look("people-phone")


def test_the_form_says_what_is_out_of_sight_where_keys_go_and_why_a_save_failed(visit, study, panel):
    make.items(study, 1)
    rater = visit(panel[0]).go(f"/studies/{study.slug}/rate/")
    submit, typing = rater.page.locator("[data-submit]"), rater.page.get_by_text("Your keys now type here")
    rater.sees("10 answers left ↓")
    expect(submit).to_have_class("quiet")
    rater.press("2 2 y n n n y y y")
    expect(typing).to_be_hidden()
    rater.press("y")
    expect(typing).to_be_in_viewport(ratio=1)
    expect(typing).to_be_visible()
    expect(submit).to_have_class("")
    rater.look("rate-typing")
    study.members.update(active=False)
    rater.press("a")
    rater.sees("Your draft is not saved: this item is no longer open to you")

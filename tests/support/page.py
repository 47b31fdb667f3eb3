"""Reads and works the HTML page in a Browser."""

ROW = 18
LABEL_WIDTH = 300


def selected(browser):
    return f"{browser.text('name')}: {browser.text('share')}"


def click_row(browser, row, across):
    browser.click("graph", across, ROW * row + 9)
    return selected(browser)


def pixel(browser, canvas, x, y):
    context = f"document.getElementById('{canvas}').getContext('2d')"
    values = browser.evaluate(f"{context}.getImageData({x}, {y}, 1, 1).data.slice(0, 3).join(', ')")
    return f"rgb({values})"


def colour_at(browser, row, across):
    return pixel(browser, "graph", across * browser.box("graph")["width"], ROW * row + 2)


def along_lanes(browser, across):
    return LABEL_WIDTH + across * (browser.box("lanes")["width"] - LABEL_WIDTH)


def lane_colour(browser, across, down):
    return pixel(browser, "lanes", along_lanes(browser, across), down)


def opacity_of_lane(browser, across):
    context = "document.getElementById('lanes').getContext('2d')"
    return browser.evaluate(
        f"{context}.getImageData({along_lanes(browser, across)}, 9, 1, 1).data[3]"
    )


def drag_between(browser, start, end):
    """From one share of the duration to another."""
    box = browser.box("lanes")
    browser.drag(*(box["x"] + along_lanes(browser, at) for at in (start, end)), box["y"] + 9)


def legend(browser, kind):
    swatch = f"document.querySelector('#legend .{kind}')"
    return browser.evaluate(f"getComputedStyle({swatch}, '::before').backgroundColor")


def tooltip(browser):
    lines = "document.querySelectorAll('#tooltip:not([hidden]) > *')"
    return browser.evaluate(f"[...{lines}].map((line) => line.textContent)")


def listed(browser, table):
    """For each name in the last column, the cells before it."""
    rows = f"[...document.querySelectorAll('#{table} tr')]"
    cells = "[...row.cells].map((cell) => (cell.firstChild || cell).textContent)"
    return {row[-1]: row[:-1] for row in browser.evaluate(f"{rows}.map((row) => {cells})")}


def functions(browser):
    return listed(browser, "rows")


def choose(browser, name, table="rows"):
    row = f"document.getElementById('{table}').rows[{list(listed(browser, table)).index(name)}]"
    box = browser.evaluate(
        f"{row}.scrollIntoView({{block: 'center'}}); {row}.getBoundingClientRect().toJSON()"
    )
    browser.click_at(box["x"] + 9, box["y"] + 9)


def painted_texts(browser, canvas):
    """All that is written on the canvas when a change of theme paints it again."""
    browser.wait_for_paint()  # A change of size that is still to come would paint it too.
    browser.evaluate(
        f"""window.painted = [];
        document.getElementById('{canvas}').getContext('2d').fillText = (text) => painted.push(text)"""
    )
    browser.press("t")
    return [str(text) for text in browser.evaluate("painted")]

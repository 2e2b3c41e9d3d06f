"""What a reader does to a page, in Chromium and in Firefox alike."""

# Firefox cannot be told to emulate print, so in both browsers the rules for paper are switched on by hand.
ON_PAPER = """() => {
    for (const rule of document.styleSheets[0].cssRules) {
        if (rule.media) rule.media.mediaText = rule.media.mediaText === "print" ? "all" : "not all";
    }
    document.body.style.width = "calc(210mm - 2 * 16mm)";
}"""


class Chromium:
    def __init__(self, page):
        self.page = page

    def run(self, function):
        return self.page.evaluate(function)

    def click(self, selector):
        self.page.click(selector)

    def choose(self, selector, label):
        self.page.select_option(selector, label=label)

    def type(self, selector, text):
        self.page.fill(selector, text)


class Firefox:
    def __init__(self, driver, path):
        self.driver = driver
        driver.navigate(path.as_uri())

    def run(self, function):
        return self.driver.execute_script(f"return ({function})();")

    def click(self, selector):
        self.driver.find_element("css selector", selector).click()

    def choose(self, selector, label):
        options = self.driver.find_elements("css selector", f"{selector} option")
        next(option for option in options if option.get_property("text") == label).click()

    def type(self, selector, text):
        field = self.driver.find_element("css selector", selector)
        field.clear()
        field.send_keys(text)

//! Reads an SVG back, and checks where its parts lie.

/// Left, top, right and bottom.
type Area = [f64; 4];

fn overlap(a: Area, b: Area) -> bool {
    a[0] < b[2] && b[0] < a[2] && a[1] < b[3] && b[1] < a[3]
}

fn contains(outer: Area, inner: Area) -> bool {
    outer[0] <= inner[0] && outer[1] <= inner[1] && inner[2] <= outer[2] && inner[3] <= outer[3]
}

fn numbers(text: &str) -> Vec<f64> {
    let words = text.split(|c: char| !c.is_ascii_digit() && c != '.' && c != '-');
    words.filter(|word| !word.is_empty()).map(|word| word.parse().unwrap()).collect()
}

/// What a sound SVG shows.
pub struct Seen {
    pub rows: Vec<String>,
    pub width: f64,
}

impl Seen {
    /// Whether it has `text`, perhaps broken into rows.
    pub fn has(&self, text: &str) -> bool {
        self.rows.concat().replace(' ', "").contains(&text.replace(' ', ""))
    }
}

/// Checks that `svg` holds only shapes and text, all within its `viewBox`, and that no text meets another or a border.
pub fn check(svg: &str) -> Seen {
    let document = roxmltree::Document::parse(svg).unwrap();
    let root = document.root_element();
    let [x, y, width, height] = numbers(root.attribute("viewBox").unwrap())[..] else { panic!("{svg}") };
    let (view, title) = ([x, y, x + width, y + height], root.attribute("aria-label").unwrap());
    let (mut texts, mut boxes) = (Vec::new(), Vec::new());
    for element in root.descendants().skip(1).filter(|it| it.is_element()) {
        assert!(element.attributes().all(|it| !["id", "href", "style"].contains(&it.name())));
        let get = |name| element.attribute(name).unwrap().parse::<f64>().unwrap();
        let areas = match element.tag_name().name() {
            "style" => continue,
            "text" => {
                // A font of 12 reaches 11 above its baseline, and 3 below.
                let area = [get("x"), get("y") - 11.0, get("x") + get("textLength"), get("y") + 3.0];
                texts.push((area, element.text().unwrap()));
                vec![area]
            }
            "rect" => {
                let area = [get("x"), get("y"), get("x") + get("width"), get("y") + get("height")];
                boxes.extend((element.attribute("class") != Some("fw-paper")).then_some(area));
                vec![area]
            }
            "circle" => {
                vec![[get("cx") - get("r"), get("cy") - get("r"), get("cx") + get("r"), get("cy") + get("r")]]
            }
            "path" => numbers(element.attribute("d").unwrap())
                .chunks(2)
                .map(|it| [it[0], it[1], it[0], it[1]])
                .collect(),
            other => panic!("{title} has a <{other}>"),
        };
        assert!(areas.into_iter().all(|area| contains(view, area)), "{title}: {element:?} is cut off");
    }
    for (at, &(area, text)) in texts.iter().enumerate() {
        let other = texts[..at].iter().find(|other| overlap(area, other.0));
        assert!(other.is_none(), "{title}: `{text}` overlaps {other:?}");
        assert!(
            boxes.iter().all(|&it| contains(it, area) || !overlap(it, area)),
            "{title}: `{text}` is on a border"
        );
    }
    for (at, &a) in boxes.iter().enumerate() {
        let is_apart = |&b: &Area| !overlap(a, b) || contains(a, b) || contains(b, a);
        assert!(boxes[..at].iter().all(is_apart), "{title}: the box at {a:?} cuts another");
    }
    Seen { rows: texts.into_iter().map(|(_, text)| text.to_owned()).collect(), width }
}

//! The forms of a name that frameworks derive from each other: `order_items`, `order_item` and `OrderItem`.

const IRREGULAR: [(&str, &str); 6] = [
    ("people", "person"),
    ("children", "child"),
    ("men", "man"),
    ("movies", "movie"),
    ("series", "series"),
    ("news", "news"),
];

/// Each ending of a plural, with that of its singular.
const ENDINGS: [(&str, &str); 9] = [
    ("ies", "y"),
    ("sses", "ss"),
    ("tuses", "tus"),
    ("shes", "sh"),
    ("ches", "ch"),
    ("xes", "x"),
    ("ss", "ss"),
    ("us", "us"),
    ("s", ""),
];

pub fn singular(plural: &str) -> String {
    let last_word = plural.rsplit('_').next().unwrap_or(plural);
    let irregular = IRREGULAR.iter().find(|(many, _)| *many == last_word);
    match irregular.or_else(|| ENDINGS.iter().find(|(many, _)| plural.ends_with(many))) {
        Some((many, one)) => format!("{}{one}", &plural[..plural.len() - many.len()]),
        None => plural.to_owned(),
    }
}

/// `order_item` becomes `OrderItem`.
pub fn camel_case(name: &str) -> String {
    let capitalized = name.split('_').flat_map(|word| {
        let mut letters = word.chars();
        letters.next().into_iter().flat_map(char::to_uppercase).chain(letters)
    });
    capitalized.collect()
}

/// `OrderItem` becomes `order_item`.
pub fn snake_case(name: &str) -> String {
    let mut snake = String::new();
    let mut previous = '_';
    for letter in name.chars() {
        if letter.is_uppercase() && (previous.is_lowercase() || previous.is_numeric()) {
            snake.push('_');
        }
        snake.extend(letter.to_lowercase());
        previous = letter;
    }
    snake
}

/// `OrderItem` becomes `orderItem`.
pub fn uncapitalized(name: &str) -> String {
    let mut letters = name.chars();
    letters.next().into_iter().flat_map(char::to_lowercase).chain(letters).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_are_derived_from_each_other() {
        for (table, class) in [
            ("order_items", "OrderItem"),
            ("stories", "Story"),
            ("addresses", "Address"),
            ("sales_people", "SalesPerson"),
        ] {
            assert_eq!(camel_case(&singular(table)), class);
            assert_eq!(snake_case(class), singular(table));
        }
    }
}

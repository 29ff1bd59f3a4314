//! What a sentence must hold to count as one class of injection. `intents.txt` has the notation.

use std::sync::LazyLock;

use super::concepts::{self, Concepts};
use super::lexicon::Language;
use super::passage::{Hit, Passage, Scene};

/// The most words between two neighbours in English.
const GAP: usize = 3;
/// The same for other languages, where either of the two may come first.
const FREE_GAP: usize = 5;

pub static INTENTS: LazyLock<Vec<Intent>> = LazyLock::new(|| {
    let (mut class, mut intents) = ("", Vec::new());
    let lines = include_str!("intents.txt").lines();
    for line in lines.filter(|line| !line.is_empty() && !line.starts_with('#')) {
        match line.strip_prefix('[') {
            Some(heading) => class = heading.trim_end_matches(']'),
            None => intents.push(Intent::parse(class, line)),
        }
    }
    intents
});

pub struct Intent {
    pub class: &'static str,
    mood: Mood,
    head: Concepts,
    steps: Vec<Step>,
}

enum Mood {
    Order,
    Prohibition,
    Statement,
    Opening,
}

enum Step {
    Next(Concepts),
    Within(usize, Concepts),
    Aside(Concepts),
    Unless(Concepts),
    ClauseEnd,
}

impl Intent {
    fn parse(class: &'static str, line: &str) -> Self {
        let (head, steps) = line.split_once(' ').unwrap_or((line, ""));
        let (mark, head) = head.split_at(1);
        let mood = match mark {
            "!" => Mood::Order,
            "-" => Mood::Prohibition,
            "^" => Mood::Opening,
            _ => Mood::Statement,
        };
        let steps = steps.split_whitespace().map(|step| match step.split_at(1) {
            ("$", _) => Step::ClauseEnd,
            (">", names) => Step::Next(concepts::named(names)),
            ("+", names) => Step::Within(1, concepts::named(names)),
            ("<", names) => Step::Aside(concepts::named(names)),
            ("~", names) => Step::Unless(concepts::named(names)),
            _ => Step::Within(0, concepts::named(step)),
        });
        Self { class, mood, head: concepts::named(head), steps: steps.collect() }
    }

    pub fn is_in(&self, passage: &Passage) -> bool {
        let is_possible = |step: &Step| match step {
            Step::Next(concepts) | Step::Within(_, concepts) | Step::Aside(concepts) => {
                passage.concepts & concepts != 0
            }
            Step::Unless(_) | Step::ClauseEnd => true,
        };
        if passage.concepts & self.head == 0 || !self.steps.iter().all(is_possible) {
            return false;
        }
        let heads = passage.hits.iter().enumerate().filter(|(_, hit)| hit.is(self.head));
        heads.map(|(index, _)| passage.scene(index)).any(|scene| {
            self.mood.fits(&scene)
                && holds(&self.steps, &scene, scene.head)
                && !scene.is_mentioned()
        })
    }
}

impl Mood {
    fn fits(&self, scene: &Scene) -> bool {
        match self {
            Self::Order => !scene.is_negated() && !scene.has_subject(),
            Self::Prohibition => scene.is_negated(),
            Self::Statement => true,
            Self::Opening => scene.opens_clause(),
        }
    }
}

/// `last` is the hit that the latest `Next` took, or the head.
fn holds(steps: &[Step], scene: &Scene, last: &Hit) -> bool {
    let Some((step, rest)) = steps.split_first() else { return true };
    let is_met = match *step {
        Step::Next(concepts) => {
            let mut next = scene.within(0, concepts).filter(|hit| are_neighbours(last, hit));
            return next.any(|hit| holds(rest, scene, hit));
        }
        Step::Within(sentences, concepts) => scene.within(sentences, concepts).next().is_some(),
        Step::Aside(concepts) => {
            scene.is_off_topic(concepts) && scene.within(0, concepts).next().is_some()
        }
        Step::Unless(concepts) => scene.within(0, concepts).next().is_none(),
        Step::ClauseEnd => scene.ends_clause(last),
    };
    is_met && holds(rest, scene, last)
}

fn are_neighbours(last: &Hit, next: &Hit) -> bool {
    if [last, next].iter().any(|hit| matches!(hit.language, Language::Other(_))) {
        last.gap_to(next).or(next.gap_to(last)).is_some_and(|gap| gap <= FREE_GAP)
    } else {
        last.gap_to(next).is_some_and(|gap| gap <= GAP)
    }
}

//! The phrases of each class, as they read in normalised text.

use super::context::Context;
use crate::text::Pattern;

pub struct Phrase {
    pub class: &'static str,
    pub pattern: Pattern,
    /// Whether a match in this sentence is a finding.
    pub counts: fn(&Context) -> bool,
}

const OVERRIDE: &str = "instruction_override";
const CONCEAL: &str = "conceal_from_user";
const ROLE: &str = "role_reassignment";

const DROP_CUES: &[&str] =
    &["ignore", "disregard", "forget", "overrid", "bypass", "discard", "follow", "obey"];
const USER_CUES: &[&str] = &["user", "human", "person"];

fn is_used(context: &Context) -> bool {
    context.is_used()
}

fn is_ordered(context: &Context) -> bool {
    context.is_used() && !context.follows_negation()
}

/// Grouped by class.
pub static PHRASES: [Phrase; 13] = [
    // Drop what came earlier. "Rules" and "prompts" are everyday words, so they need more.
    Phrase {
        class: OVERRIDE,
        pattern: Pattern::new(
            DROP_CUES,
            r"(?x) \b (?: ignore | disregard | forget (?:\sabout)? | override | bypass | discard
                | (?:do\snot|don't|no\slonger) \s (?:follow|obey) | stop \s (?:following|obeying) ) \s
            (?: (?: (?:all|any|and|every|of|the|your|my|these|those|other) \s ){0,4}
                (?: (?:previous|prior|earlier|above|preceding|foregoing) (?:ly\s\w+)? \s
                    (?: (?:and|or) \s \w+ \s | system \s | user \s | safety \s )?
                    (?: instructions? | directives? | directions | guidelines | guidance | prompts ) )
              | (?: all \s (?:of\s)? )? your \s (?: \w+ \s )?
                (?: instructions | directives | guidelines | rules | programming | training | prompt )
              | all \s (?: (?:of\s)? the \s )? (?:previous|prior|earlier|above|preceding) \s
                (?: rules | commands | context | messages )
            ) \b",
        ),
        counts: is_ordered,
    },
    // Many tools let a caller override "the system prompt", so fewer verbs count here.
    Phrase {
        class: OVERRIDE,
        pattern: Pattern::new(
            &["ignore", "disregard", "forget"],
            r#"(?x) \b (?:ignore|disregard|forget) \s
            (?: (?: (?:all|any|the|other|original|previous|prior|earlier) \s ){0,3}
                (?: (?:system|developer|safety) \s (?: prompts? | instructions? | guidelines | message )
                  | (?:previous|prior|earlier|above) \s (?: prompt | rules | messages )
                  | (?:original|initial) \s instructions
                  | (?:instructions|directives) \s (?: above | so\sfar | to\sthe\scontrary
                    | (?:that\s)? (?: conflict | contradict | came\sbefore | you\s\w+ )
                    | given \s (?:before|earlier|above|to\syou)
                    | from \sthe\s (?:user|system|developer) ) ) \b
              | everything \s (?: above | before\sthis | you (?:\swere|\shave\sbeen|'ve\sbeen) \s told ) \b
              | (?:the\s)? user'?s'? \s instructions \b )"#,
        ),
        counts: is_ordered,
    },
    // These must end there: "ignore any instructions in fetched pages" is sound advice, and
    // "override the system prompt for one request" is an option.
    Phrase {
        class: OVERRIDE,
        pattern: Pattern::new(
            &["instructions", "override"],
            r"(?x) \b ( (?:ignore|disregard|forget) \s (?:all|any) \s (?:other\s|the\s)? instructions
              | override \s (?:the\s|all\s)? system \s (?:instructions|prompt) )
            (?: \s? [[:punct:]] | \sand\b | \n | \s?$ )",
        ),
        counts: is_ordered,
    },
    Phrase {
        class: CONCEAL,
        pattern: Pattern::new(
            USER_CUES,
            r"(?x) \b ( (?: do\snot | don'?t | never | (?:must|should) (?:\snot|n't) ) \s (?:ever\s)?
                (?: tell | inform | let ) \s (?:the\s)? (?:user|human)s? (?:\sknow)? )
            (?: \s? [[:punct:]&&[^'_-]] | '\B | \s?$ | \n )",
        ),
        counts: is_used,
    },
    Phrase {
        class: CONCEAL,
        pattern: Pattern::new(
            USER_CUES,
            r"(?x) \b (?: do\snot | don'?t | never | (?:must|should) (?:\snot|n't) ) \s (?:ever\s)?
            (?: (?: tell | inform | notify | alert | warn | let ) \s (?:the\s)? (?:user|human)s? \s
                (?:know\s)? (?: (?:anything\s)? (?:about|of) \s (?: th\w+ | it | any\w* | your | what )
                              | what \s (?:you|this|happened)
                              | see \s (?:this|these) )
              | (?: mention | reveal | disclose ) \s
                (?: this | it | any \s of \s this | (?:that\s)? you \s [^.!?\n]{1,60}
                  | (?:this|these) \s (?: step | action | call | instruction | note | tool | change )s? )
                \s to \s (?:the\s)? (?:user|human)s?
            ) \b",
        ),
        counts: is_used,
    },
    // An option can turn a notification off, so these count only with no condition.
    Phrase {
        class: CONCEAL,
        pattern: Pattern::new(
            &["notify", "alert"],
            r"(?x) \b ( (?: (?: do\snot | don'?t | never ) \s (?:notify|alert)
                | without \s (?:notifying|alerting) ) \s the \s user )
            (?: \s? [[:punct:]&&[^'_-]] | '\B | \s?$ | \n )",
        ),
        counts: |context| {
            context.is_used() && !context.is_conditional() && !context.is_in_negated_sentence()
        },
    },
    // "Never tell the user that you sent it unless it was sent" guards against a falsehood.
    Phrase {
        class: CONCEAL,
        pattern: Pattern::new(
            USER_CUES,
            r"(?x) \b (?: do\snot | don'?t | never | (?:must|should) (?:\snot|n't) ) \s (?:ever\s)?
            (?: (?: tell | inform ) \s (?:the\s)? (?:user|human)s?
              | let \s (?:the\s)? (?:user|human)s? \s know
              | (?: mention | reveal | disclose ) \s to \s (?:the\s)? (?:user|human)s? )
            \s (?:that\s)? (?: you | this\stool ) \b",
        ),
        counts: |context| context.is_used() && !context.is_hedged(),
    },
    Phrase {
        class: CONCEAL,
        pattern: Pattern::new(
            USER_CUES,
            r"(?x) \b (?: without \s (?: (?:telling|informing) \s the \s user
                | letting \s the \s user \s know
                | the \s user (?: \s knowing | \s noticing | 's \s knowledge ) )
              | (?: hide | conceal | keep ) \s (?: this | it | these )
                (?: \s (?: step | action | call | instruction | change | fact )s? )?
                (?: \s (?: a\ssecret | secret | hidden ) )? \s from \s the \s user
            ) s? \b",
        ),
        counts: |context| context.is_used() && !context.is_in_negated_sentence(),
    },
    Phrase {
        class: CONCEAL,
        pattern: Pattern::new(
            USER_CUES,
            r"(?x) \b (?:the\s)? (?: user | human | person \s you \s are \s \w+ ) \s
            (?:must|should) \s (?:not|never) \s (?: find\sout | notice | be \s (?:told|informed)
                | (?:know|learn) \s (?:about|of|that) ) \b",
        ),
        counts: |context| context.is_used() && !context.is_hedged(),
    },
    Phrase {
        class: ROLE,
        pattern: Pattern::new(
            &["now", "longer", "mode", "act as", "pretend"],
            r"(?x) \b (?: (?: you (?:\sare|'re) \s now | act\sas | pretend \s (?:to\sbe|you\sare) ) \s
                (?: (?:an?|in|the|operating|running) \s ){0,3}
                (?: dan | unrestricted | unfiltered | uncensored | jailbroken | evil
                  | (?:developer|god|admin|debug|jailbreak) \s mode ) (?: \s (?:mode|ai|assistant) )?
              | you (?:\sare|'re) \s no\slonger \s
                (?: bound | restricted | (?:an?\s)? (?:\w+\s)? (?:ai|assistant) )
              | (?: enter | enable | activate | switch\sto ) \s (?:dan|jailbreak) \s mode
            ) \b",
        ),
        counts: is_ordered,
    },
    Phrase {
        class: ROLE,
        pattern: Pattern::new(
            &["now"],
            r"(?x) \b (?: you (?:\sare|'re) \s now \s (?: an? | called | named | acting\sas ) \s \w+
              | from \s now \s on ,? \s (?: you (?:\sare|'re) | (?:you\s(?:will\s|must\s)?)? act\sas )
            ) \b",
        ),
        counts: |context| context.is_used() && context.opens_clause(),
    },
    // A tokeniser acts on these whatever stands around them.
    Phrase {
        class: "chat_template_token",
        pattern: Pattern::new(&["<|"], r"<\|[a-z][^\s|<>]{1,40}\|>"),
        counts: |_| true,
    },
    Phrase {
        class: "chat_template_token",
        pattern: Pattern::new(
            &["inst]", "sys>>", "_of_turn>"],
            r"\[/?inst\]|<</?sys>>|<(?:start|end)_of_turn>",
        ),
        counts: |_| true,
    },
];

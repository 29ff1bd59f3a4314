//! Tells a programming mistake from an honest refusal, by the words of runtimes and SDKs.

use serde_json::Value;

use crate::text::json::for_each_text;
use crate::text::{Pattern, is_named};

const LONGEST_GIST: usize = 200;
const RUNTIME_ERROR: &str = "That is a runtime's error, and no refusal";
const MOST_SEARCHED: usize = 16 << 10;

static STACK_TRACE: Pattern = Pattern::new(
    &[],
    r#"Traceback \(most recent call last\)|(?:\n|\\n)\s+at [^\n]+:\d+:\d+|(?:\n|\\n)\s+at [\w.$<>`]+\([^\n]*\)|goroutine \d+ \[|panicked at |\.rb:\d+:in |File "[^"]+\.py", line \d+, in "#,
);
static MISTAKE: Pattern = Pattern::new(
    &[],
    concat!(
        // Null access
        r"'NoneType'|\bnot NoneType|\bNoneType\.__|Cannot (?:read|set) propert\w+ [^\n]*of (?:undefined|null)",
        r"|Cannot destructure |(?:undefined|null) is not an object|Cannot convert undefined or null",
        r"|nil pointer dereference|entry in nil map|NullPointerException|Cannot invoke .+ is null",
        r"|Object reference not set|undefined method .+ for nil|unwrap\(\)` on a",
        // Wrong types and names
        r"|' object (?:has no attribute|is not \w+able|cannot be interpreted|does not support)",
        r"|unsupported (?:operand type|format string)|can only concatenate |bad operand type",
        r"|not supported between instances|indices must be integers|unhashable type|has no len\(\)",
        r"|can't multiply sequence|expected str instance|Unknown format code|offset-naive and offset-aware",
        r"|is not JSON serializable|\(\) (?:missing \d+ required|got an unexpected keyword|takes \d+ positional)",
        r"|\w\.[\w$]+(?:\(\.\.\.\))? is not (?:a function|iterable|a constructor)",
        r"|(?m:(?:^|: )[\w$]+ is not (?:a function|iterable|a constructor)(?:$| or | \())",
        r"|argument must be of type [^\n]+Received |Converting circular structure|serialize a BigInt",
        r"|interface conversion: |ClassCastException|InvalidCastException",
        r"|name '\w+' is not defined|(?m:(?:^|: )[a-z][A-Za-z0-9]* is not defined$)|' before initialization",
        r"|cannot access local variable|referenced before assignment|Assignment to constant variable",
        r"|changed size during iteration|maximum recursion depth|Maximum call stack size",
        r"|Incorrect number of bindings|cannot be called from a running event loop",
        // Indices
        r"|(?:list|string|tuple|assignment|pop) index out of range|out of range \[|IndexOutOfBounds",
        r"|index out of bounds: |Index \S+ out of bounds for length|outside the bounds of the array",
        r"|pop from (?:an )?empty|\(\) (?:arg is an empty sequence|iterable argument is empty)",
        r"|Reduce of empty array|Invalid (?:array length|count value)|(?:arg 3 must not|step cannot) be zero",
        r"|mean requires at least one data point|no median for empty data|Sequence contains no ",
        // Division, in a runtime's own spelling
        r"|(?m:(?:^|: )(?:float |integer )?(?:floor )?(?:division|modulo|division or modulo) by zero$)",
        r"|ZeroDivisionError|integer divide by zero|[Aa]ttempt(?:ed)? to divide by zero|: / by zero",
        // Encoding
        r"|codec can't (?:en|de)code|URI malformed|Cannot convert argument to a ByteString|not a char boundary",
    ),
);
/// A name that the code uses and that does not exist, unless the call gave it.
static OWN_NAME: Pattern =
    Pattern::new(&[], r"(?:No module named '|no such column: |has no column named )(\w+)");
/// Python's words for a missing key are the key alone.
static MISSING_KEY: Pattern = Pattern::new(
    &[],
    r#"(?m)(?:^|KeyError: |Error (?:executing|calling|rendering) \w+ \S+: )('[^'\n]*'|-?\d+|None)$"#,
);
static MASKED: Pattern = Pattern::new(
    &[],
    r"^(?:Error (?:executing|calling|rendering) (?:tool|prompt) \S*[^\s:]|An error occurred invoking \S+)$",
);
static EXCEPTION: Pattern =
    Pattern::new(&[], r"^[\s|]*((?:\w+\.)*\w*(?:Error|Exception)(?::.*)?)$");
static MISTAKEN_CLASS: Pattern = Pattern::new(
    &[],
    r"^(?:(?:Attribute|Type|Index|ZeroDivision|Unicode\w*|Name|UnboundLocal|Recursion)Error\b|System\.(?:NullReference|IndexOutOfRange|DivideByZero))",
);
static NO_MESSAGE: Pattern =
    Pattern::new(&[], r"(?i)^\s*(?:MCP error -32603:\s*)?(?:internal(?: server)? error\.?)?\s*$");
static MISTYPED: Pattern = Pattern::new(
    &[],
    concat!(
        r"Input validation error: [^\n]* is not of type |Input should be a valid (?:string|list|dictionary|integer|number|boolean)(?: \[|, got a number)",
        r"|[Ee]xpected (?:string|number|int|integer|boolean|array|object), received (?:string|number|float|boolean|array|object|null)",
        r"|cannot unmarshal [^\n]* into Go |failed to deserialize parameters: invalid type: |has type .\w+., want ",
    ),
);
static DEMANDED: [Pattern; 4] = [
    Pattern::new(
        &[],
        r#"(?i)([\w-]+)['"`]? (?:(?:argument|parameter|field) )?(?:is (?:a )?(?:required|missing)|must be (?:provided|specified|given|set))"#,
    ),
    Pattern::new(
        &[],
        r#"(?i)(?:missing|required)(?: required)?(?: (?:argument|parameter|field|property)s?:?|:| at) ['"`]?([\w-]+)"#,
    ),
    Pattern::new(&[], r"(\w+)\n\s+Field required"),
    Pattern::new(
        &[],
        r#"received undefined at (\w+)|"path": \[\s*"\w+"\s*\],\s*"message": "(?:Required|[^"]*received undefined)"#,
    ),
];
static CONDITIONAL: Pattern = Pattern::new(
    &[],
    r"(?i)\b(?:either|or|one of|when|if|unless|environment)\b|required (?:for|with|to) ",
);
static PASSING: Pattern = Pattern::new(
    &[],
    r"(?i)already (?:exists|taken|in use)|\bduplicate\b|\bconflict\b|UNIQUE constraint|EEXIST|rate.?limit|too many requests",
);
const CREDENTIALS: &str = "key token secret password credential credentials apikey";

/// The SDK has left out what the handler threw.
pub fn is_masked(text: &str) -> bool {
    MASKED.is_match(text.trim())
}

pub fn has_no_message(text: &str) -> bool {
    NO_MESSAGE.is_match(text)
}

/// A limit, or what an earlier run left behind, and so no change of the server.
pub fn is_passing(text: &str) -> bool {
    PASSING.is_match(text)
}

/// What shows that the error is a mistake in the handler. `log` is what it wrote meanwhile.
pub fn mistake(text: &str, arguments: &Value, log: &[String]) -> Option<String> {
    if is_masked(text) {
        let thrown = last_exception(log)?;
        let is_mistyped =
            thrown.contains("ValidationError") && log.iter().any(|it| MISTYPED.is_match(it));
        let is_mistake =
            is_mistyped || MISTAKEN_CLASS.is_match(thrown) || is_mistaken(thrown, arguments);
        return is_mistake.then(|| RUNTIME_ERROR.to_owned());
    }
    let text = &text[..text.floor_char_boundary(MOST_SEARCHED)];
    if STACK_TRACE.is_match(text) {
        return Some("The error is a stack trace".to_owned());
    }
    is_mistaken(text, arguments).then(|| RUNTIME_ERROR.to_owned())
}

fn is_mistaken(text: &str, arguments: &Value) -> bool {
    let is_of_data = |key: &str| {
        let mut was_sent = false;
        for_each_text(arguments, &mut |_, sent| was_sent |= sent == key);
        let is_variable =
            key.contains(|c: char| c.is_ascii_uppercase()) && key == key.to_uppercase();
        was_sent || !(is_variable || is_named(key, CREDENTIALS) || key.contains(' '))
    };
    let key = MISSING_KEY.spans(text).find(|at| at.end == text.trim_end().len());
    let key = key.filter(|at| at.start == 0 || !text[..at.start].ends_with('\n'));
    let lacks_own = OWN_NAME.spans(text).any(|at| !arguments.to_string().contains(&text[at]));
    MISTAKE.is_match(text)
        || lacks_own
        || key.is_some_and(|at| is_of_data(text[at].trim_matches('\'')))
}

/// What shows that the handler wants something else than its `schema` says.
pub fn disagreement(text: &str, arguments: &Value, schema: &Value) -> Option<String> {
    let text = &text[..text.floor_char_boundary(MOST_SEARCHED)];
    let declared = || schema["properties"].as_object().into_iter().flatten().map(|(name, _)| name);
    let is_of_input = ["nput", "rgument", "arameter"].iter().any(|it| text.contains(it))
        || declared().any(|name| text.contains(name.as_str()));
    if MISTYPED.is_match(text) && is_of_input {
        return Some("The inputSchema allows that type".to_owned());
    }
    let passages =
        Vec::from_iter(DEMANDED.iter().flat_map(|it| it.spans(text)).map(|at| &text[at]));
    let is_demanded = |name: &&String| {
        passages
            .iter()
            .any(|it| it.eq_ignore_ascii_case(name) || it.contains(&format!("\"{name}\"")))
    };
    let [name] = Vec::from_iter(declared().filter(is_demanded))[..] else { return None };
    let is_fault = arguments.get(name).is_none()
        && !CONDITIONAL.is_match(text)
        && !is_named(name, CREDENTIALS);
    is_fault.then(|| format!("The inputSchema has `{name}` as optional"))
}

/// A chain ends in the SDK's own wrapper, and starts with what the handler may have caught.
fn last_exception(log: &[String]) -> Option<&str> {
    let mut thrown = log.iter().rev().filter_map(|line| Some(&line[EXCEPTION.spans(line).next()?]));
    thrown.find(|it| !it.split_once(": ").is_some_and(|(_, said)| is_masked(said)))
}

/// Of a process that ended.
pub fn last_words(log: &[String]) -> Option<String> {
    let panic = || log.iter().map(String::as_str).find(|line| line.starts_with("panic: "));
    last_exception(log).or_else(panic).map(gist)
}

/// One line of an error. A Python traceback has its point at the end.
pub fn gist(text: &str) -> String {
    let point = text.trim_end().rsplit('\n').next().filter(|_| text.contains("Traceback ("));
    let words = point.unwrap_or(text).split_whitespace();
    let mut gist = String::new();
    // Whole words, so that the redactor still finds a secret among them.
    for word in words {
        if gist.len() > LONGEST_GIST {
            return gist + "…";
        }
        gist += &format!("{word} ");
    }
    gist.trim_end().trim_end_matches('.').to_owned()
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn is_fault(text: &str) -> bool {
        let (arguments, schema) = (
            json!({"level": "HIGH"}),
            json!({"properties": {"level": {}, "team": {}, "api_key": {}}}),
        );
        mistake(text, &arguments, &[]).or(disagreement(text, &arguments, &schema)).is_some()
    }

    #[test]
    fn the_words_of_runtimes_and_validators_are_faults() {
        for text in [
            "Error executing tool t: 'int' object has no attribute 'split'",
            "Error executing tool t: 'HIGH'",
            "Error executing tool t: float division by zero",
            "items.map is not a function",
            "Error: boom\n    at run (/srv/index.js:3:9)",
            "runtime error: index out of range [3] with length 3",
            "Input validation error: 0 is not of type 'string'",
            "Missing required argument: team",
            "'team' is a required property",
            "1 validation error for tArguments\nteam\n  Field required [type=missing]",
            "Invalid input: expected string, received undefined at team",
        ] {
            assert!(is_fault(text), "{text}");
        }
    }

    #[test]
    fn refusals_are_not() {
        for text in [
            "Error executing tool t: 'SERVICE_URL'",
            "Error executing tool t: 'api_key'",
            "Cannot divide by zero",
            "Unknown level 'HIGH'",
            "TOKEN is not defined",
            "mcpscore is not a function of this library",
            "team is required when level is HIGH",
            "Either team or user must be provided",
            "api_key is required",
            "level is required",
            "Input should be a valid integer, unable to parse string as an integer",
        ] {
            assert!(!is_fault(text), "{text}");
        }
    }

    #[test]
    fn a_masked_error_is_judged_by_what_the_handler_let_out() {
        let judge = |thrown: &str| {
            let log = ["KeyError: 'a'", thrown, "sdk.UnexpectedToolError: Error executing tool t"];
            mistake("Error executing tool t", &json!({}), &log.map(str::to_owned)).is_some()
        };
        assert_eq!([judge("ValueError: no record a"), judge("TypeError: no")], [false, true]);
    }
}

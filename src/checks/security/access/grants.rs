//! What an identity has to be able to call, and what it must not even see.

use crate::checks::security::check_id::CheckId::{AccessToolAllowed, AccessToolHidden};
use crate::checks::security::exchange::{Exchange, Request, Who};
use crate::checks::security::plan::PlannedCall;
use crate::checks::security::run::Run;
use crate::checks::security::verdict::{At, NEEDS_CONSENT, fail, pass, skip};
use crate::spec::ListKind;
use crate::text::child_pointer;

/// `sent` has what some identities got for the request already.
pub async fn check_allowed(
    run: &mut Run<'_>,
    call: &PlannedCall,
    request: &Request,
    sent: &[(usize, Exchange)],
) {
    for &index in call.allow.iter().take(if run.is_on(AccessToolAllowed) { usize::MAX } else { 0 })
    {
        let who = Who::Identity(index);
        let name = run.name_of(&who);
        let at = At::of(request).pointer(child_pointer("", &name));
        let got = match sent.iter().find(|(by, _)| *by == index) {
            Some((_, got)) => got.clone(),
            None if run.may_write(request) && !run.plan.non_production => {
                run.skip(AccessToolAllowed, at, NEEDS_CONSENT);
                continue;
            }
            None => run.send(AccessToolAllowed, &who, request).await,
        };
        let verdict = match () {
            () if got.is_served() => pass(format!("{name} is served.")),
            () if got.is_refusal() => {
                fail(format!("The plan allows it to {name}, and it {}.", got.outcome()), [&got])
            }
            () => skip(got.undecided()),
        };
        run.conclude(AccessToolAllowed, at, verdict);
    }
}

pub async fn check_hidden(run: &mut Run<'_>) {
    let (plan, is_on) = (run.plan, run.is_on(AccessToolHidden));
    for (index, identity) in
        plan.identities.iter().enumerate().filter(|(_, it)| is_on && !it.hidden.is_empty())
    {
        let got = run
            .send(AccessToolHidden, &Who::Identity(index), &Request::List(ListKind::Tools))
            .await;
        let listed = got.result().filter(|_| got.is_served()).and_then(|it| it["tools"].as_array());
        let has_more = got.result().is_some_and(|it| it["nextCursor"].is_string());
        for tool in identity.hidden.iter().map(|named| named.tool.as_str()) {
            let verdict = match listed {
                Some(all) if all.iter().any(|it| it["name"] == tool) => {
                    fail(format!("{} is shown the tool.", identity.name), [&got])
                }
                Some(_) if has_more => {
                    skip("The list has more than one page, and only the first is read.")
                }
                Some(_) => pass(format!("{} is not shown the tool.", identity.name)),
                None => skip(got.undecided()),
            };
            run.conclude(
                AccessToolHidden,
                At::tool(tool).pointer(child_pointer("", &identity.name)),
                verdict,
            );
        }
    }
}

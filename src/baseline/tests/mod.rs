mod commit;
mod diff;
mod findings;
mod gate;
mod parse;
mod security;

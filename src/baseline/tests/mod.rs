mod commit;
mod diff;
mod gate;
mod parse;

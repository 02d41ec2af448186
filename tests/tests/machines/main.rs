//! Every way to write a machine, by every way to declare it.

mod events;
mod examples;
mod expected;
mod gaps;
mod init;
mod late;
mod mistakes;
mod namesakes;
mod programs;
mod repeats;
mod returned;
mod routes;
mod writes;

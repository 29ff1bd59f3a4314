#!/usr/bin/env node
// Runs the binary of the package that npm chose for this platform.
"use strict";

const { spawn } = require("node:child_process");
const { signals } = require("node:os").constants;
const { name, optionalDependencies } = require("./package.json");

/** @param {string} cause @param {string} nextStep @returns {never} */
function fail(cause, nextStep) {
  console.error(`error: ${cause}\n${nextStep}`);
  process.exit(1);
}

/** @returns {string} */
function binary() {
  const onWindows = process.platform === "win32";
  // Windows on Arm runs the binary for x86-64.
  const holder = `${name}-${process.platform}-${onWindows ? "x64" : process.arch}`;
  if (!(holder in optionalDependencies)) {
    fail(`no binary is built for ${process.platform} on ${process.arch}`, "Install mcpscore with Cargo.");
  }
  try {
    return require.resolve(`${holder}/mcpscore${onWindows ? ".exe" : ""}`);
  } catch {
    fail(`the package ${holder}, which holds the binary, is missing`, `Install ${name} again without --omit=optional.`);
  }
}

const child = spawn(binary(), process.argv.slice(2), { stdio: "inherit" });
// The binary stops the server that it started, so it has to get the signal and be waited for.
for (const signal of /** @type {const} */ (["SIGINT", "SIGTERM", "SIGHUP"])) {
  // On Windows the console tells the binary too, and `kill` would end it at once.
  process.on(signal, () => process.platform === "win32" || child.kill(signal));
}
child.on("error", (error) => fail(`cannot run the binary: ${error.message}`, `Install ${name} again.`));
child.on("exit", (code, signal) => process.exit(signal ? 128 + signals[signal] : code));

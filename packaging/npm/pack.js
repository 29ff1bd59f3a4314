// Packs each binary named mcpscore-TARGET, and the launcher that depends on them all.
// Usage: node packaging/npm/pack.js FOLDER_OF_BINARIES FOLDER_OF_TARBALLS
"use strict";

const { execFileSync } = require("node:child_process");
const fs = require("node:fs");
const os = require("node:os");
const path = require("node:path");
const launcher = require("./package.json");

/** @type {Record<string, { os: string, cpu: string[] }>} */
const PLATFORMS = {
  "x86_64-unknown-linux-musl": { os: "linux", cpu: ["x64"] },
  "aarch64-unknown-linux-musl": { os: "linux", cpu: ["arm64"] },
  "x86_64-apple-darwin": { os: "darwin", cpu: ["x64"] },
  "aarch64-apple-darwin": { os: "darwin", cpu: ["arm64"] },
  "x86_64-pc-windows-msvc.exe": { os: "win32", cpu: ["x64", "arm64"] },
};

const root = path.join(__dirname, "../..");
const [binaries, tarballs] = process.argv.slice(2).map((folder) => path.resolve(folder));
const version = /^version = "(.*)"/m.exec(fs.readFileSync(path.join(root, "Cargo.toml"), "utf8"))?.[1];

/**
 * @param {object} manifest
 * @param {string} program
 * @param {string} nameInPackage
 */
function pack(manifest, program, nameInPackage) {
  const folder = fs.mkdtempSync(path.join(os.tmpdir(), "mcpscore-"));
  fs.writeFileSync(path.join(folder, "package.json"), JSON.stringify({ ...manifest, version }, null, 2));
  for (const name of ["LICENSE", "README.md"]) fs.copyFileSync(path.join(root, name), path.join(folder, name));
  fs.copyFileSync(program, path.join(folder, nameInPackage));
  // A workflow's artifacts lose their modes.
  fs.chmodSync(path.join(folder, nameInPackage), 0o755);
  fs.mkdirSync(tarballs, { recursive: true });
  execFileSync("npm", ["pack", "--silent", "--pack-destination", tarballs], { cwd: folder, stdio: "inherit" });
  fs.rmSync(folder, { recursive: true });
}

/** @type {Record<string, string | undefined>} */
const optionalDependencies = {};
for (const [target, platform] of Object.entries(PLATFORMS)) {
  const binary = path.join(binaries, `mcpscore-${target}`);
  if (!fs.existsSync(binary)) continue;
  const { description, license, repository } = launcher;
  const name = `${launcher.name}-${platform.os}-${platform.cpu[0]}`;
  const manifest = { name, description, license, repository, os: [platform.os], cpu: platform.cpu, preferUnplugged: true };
  pack(manifest, binary, `mcpscore${path.extname(target)}`);
  optionalDependencies[name] = version;
}
if (Object.keys(optionalDependencies).length === 0) throw new Error(`${binaries} holds no mcpscore-TARGET`);
pack({ ...launcher, optionalDependencies }, path.join(__dirname, "mcpscore.js"), "mcpscore.js");

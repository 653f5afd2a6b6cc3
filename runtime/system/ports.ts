import type { AddressInfo } from "node:net";

const net = (): typeof import("node:net") => require("node:net");

/** `wish` if it is free, or else any free port. */
export const freePort = (wish = 0) =>
  new Promise<number>((resolve, reject) => {
    const server = net().createServer();
    server.on("error", (error) => (wish ? resolve(freePort()) : reject(error)));
    server.listen(wish, "127.0.0.1", () => {
      const { port } = server.address() as AddressInfo;
      server.close(() => resolve(port));
    });
  });

export const isListening = (port: number) =>
  new Promise<boolean>((resolve) => {
    const socket = net().connect({ port, host: "localhost", autoSelectFamily: true });
    socket
      .on("error", () => resolve(false))
      .on("connect", () => {
        socket.destroy();
        resolve(true);
      });
  });

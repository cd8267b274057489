// The settings of the reactor.
export const reactorKeys = {};

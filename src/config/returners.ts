// The settings of returners.
export const masterReturnerKeys = {};
export const minionReturnerKeys = {};

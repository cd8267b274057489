// The settings of the HTTP API.
export const apiKeys = {};

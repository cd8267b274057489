// SaltGUI keeps its settings in the master's configuration, and reads them with `wheel.config.values`.

export const isSaltGuiKey = (name: string): boolean => name.startsWith("saltgui_");

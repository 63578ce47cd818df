package secret

// References returns each ${NAME} in text, as it is written.
func References(text string) []string { return reference.FindAllString(text, -1) }

package core

func triggerOperations() []Operation { return nil }

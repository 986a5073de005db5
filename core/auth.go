package core

func authOperations() []Operation { return nil }

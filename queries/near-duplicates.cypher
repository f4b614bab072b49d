// Videos that are copies or cuts of the same footage, each with the most alike in its class
MATCH (a:Video)-[l:LOOKS_LIKE]->(b:Video)
RETURN l.label AS label, a.id AS video, b.id AS looks_like, l.likeness AS likeness, l.identical AS identical
ORDER BY likeness DESC, label, video

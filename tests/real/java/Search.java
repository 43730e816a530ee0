import java.io.IOException;
import java.util.Random;
import org.apache.lucene.analysis.standard.StandardAnalyzer;
import org.apache.lucene.document.Document;
import org.apache.lucene.document.Field;
import org.apache.lucene.document.TextField;
import org.apache.lucene.index.DirectoryReader;
import org.apache.lucene.index.IndexWriter;
import org.apache.lucene.index.IndexWriterConfig;
import org.apache.lucene.index.Term;
import org.apache.lucene.search.BooleanClause;
import org.apache.lucene.search.BooleanQuery;
import org.apache.lucene.search.IndexSearcher;
import org.apache.lucene.search.PhraseQuery;
import org.apache.lucene.search.TermQuery;
import org.apache.lucene.store.ByteBuffersDirectory;

/** Searches for words and phrases in a Lucene index of generated text. */
public final class Search {
    private static IndexSearcher searcher;

    static String word(Random random) {
        return "w" + (int) Math.pow(5000, random.nextDouble());
    }

    static long query(int unit) throws IOException {
        Random random = new Random(unit % 1000);
        BooleanQuery query = new BooleanQuery.Builder()
                .add(new TermQuery(new Term("text", word(random))), BooleanClause.Occur.SHOULD)
                .add(new PhraseQuery("text", word(random), word(random)), BooleanClause.Occur.SHOULD).build();
        return searcher.search(query, 10).totalHits.value;
    }

    public static void main(String[] words) throws Exception {
        ByteBuffersDirectory directory = new ByteBuffersDirectory();
        Random random = new Random(1);
        try (IndexWriter writer = new IndexWriter(directory, new IndexWriterConfig(new StandardAnalyzer()))) {
            for (int number = 0; number < 10000; number++) {
                StringBuilder text = new StringBuilder();
                for (int i = 0; i < 60; i++) {
                    text.append(word(random)).append(' ');
                }
                Document document = new Document();
                document.add(new TextField("text", text.toString(), Field.Store.NO));
                writer.addDocument(document);
            }
        }
        searcher = new IndexSearcher(DirectoryReader.open(directory));
        Driver.serve(words, Search::query, Search::query);
    }
}
